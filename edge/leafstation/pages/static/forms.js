// On a slow link people tap again, and a form must still be sent only once.
let isSent = false;
addEventListener("pageshow", () => { isSent = false; });
addEventListener("submit", (event) => {
  if (isSent) event.preventDefault();
  isSent = true;
  const phoneTime = event.target.elements.time_s;
  if (phoneTime) phoneTime.value = Date.now() / 1000;
});

for (const button of document.querySelectorAll(".all-or-none")) {
  const boxes = [...button.form.querySelectorAll("[name=tree]")];
  button.onclick = () => {
    const wereAll = boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = !wereAll;
  };
}
