// The places in which both pages speak: #mark for saved or not, #status for a sentence, #conflict for a choice.
export const element = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function say(text, isProblem = false) {
  element("status").textContent = text;
  element("status").classList.toggle("problem", isProblem);
}

export const complain = (problem) => say(problem.message, true);

export function mark(text, isUnsaved) {
  element("mark").textContent = text;
  element("mark").classList.toggle("unsaved", isUnsaved);
  document.title = (isUnsaved ? "• " : "") + document.title.replace("• ", "");
}

export const safetyOf = (work) => (work.isKept ? "Your work is kept in this browser" : "Keep this tab open: your work is only here");

// Says what keeps the work from its file, and returns whether anything does.
export function showTrouble(work) {
  const { problem } = work;
  element("conflict").hidden = !problem?.isConflict;
  if (problem?.isConflict) {
    say("This was changed in another tab or program since you started. Choose what to do with your changes.", true);
  } else if (problem?.mayPass) {
    say(`${problem.message} ${safetyOf(work)}, and will be sent again.`, true);
  } else if (problem) {
    say(`Not saved. ${problem.message}`, true);
  }
  return Boolean(problem);
}

export function onConflictChoice(resolve) {
  element("keep-mine").onclick = () => resolve(true).catch(complain);
  element("drop-mine").onclick = () => resolve(false).catch(complain);
}
