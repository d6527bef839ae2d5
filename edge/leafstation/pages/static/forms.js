// On a slow link people tap again, and a form must still be sent only once.
let isSent = false;
addEventListener("pageshow", () => { isSent = false; });
addEventListener("submit", (event) => {
  if (isSent) event.preventDefault();
  isSent = true;
  const phoneTime = event.target.elements.time_s;
  if (phoneTime) phoneTime.value = Date.now() / 1000;
});

// A phone knows its own time zone, which is the station's too.
const zones = document.getElementById("timezone");
if (zones) zones.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;

for (const button of document.querySelectorAll(".all-or-none")) {
  const boxes = [...button.form.querySelectorAll("[name=tree]")];
  button.onclick = () => {
    const wereAll = boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = !wereAll;
  };
}
