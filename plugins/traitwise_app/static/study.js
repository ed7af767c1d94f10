import { ask, goToFirstMistake, showMistakes, upload } from "./forms.js";

const form = document.querySelector("form#study");
const names = document.getElementById("unmatched-names");
const controls = (widget) => form.querySelectorAll(`[data-widget=${widget}] :is(select, .ticks)`);
const nameOf = (control) => control.closest(".field").dataset.name;
const chosenIn = (control) => new FormData(form).getAll(nameOf(control)).filter(Boolean);

/** Make a list, or a group of tick boxes, offer some choices. */
function offer(control, choices, chosen) {
  const all = [...new Set([...choices, ...chosen])];
  if (control.tagName === "SELECT") {
    control.replaceChildren(...["", ...all].map((each) => new Option(each, each, false, chosen.includes(each))));
    return;
  }
  control.replaceChildren(...all.map((each) => {
    const label = document.createElement("label");
    const settings = { type: "checkbox", name: nameOf(control), value: each, checked: chosen.includes(each) };
    label.append(Object.assign(document.createElement("input"), settings), each);
    return label;
  }));
}

function offerFile(file, field) {
  for (const control of controls("file")) {
    const offered = [...control.querySelectorAll("option, input")].map((each) => each.value);
    const kept = control.tagName === "SELECT" ? [] : chosenIn(control);
    offer(control, [file, ...offered.filter(Boolean)], nameOf(control) === field ? [file, ...kept] : chosenIn(control));
  }
  return review();
}

let asked = 0;
let shown = {};

async function review({ keepMistakes } = {}) {
  const turn = ++asked;
  const reply = await ask(form.getAttribute("data-review"), new FormData(form));
  if (!reply || turn !== asked) return;
  document.getElementById("equivalent-command").textContent = reply.command;
  if (!keepMistakes) showMistakes(form, reply.mistakes);
  // What has not changed is left alone, as it may hold the focus or half-typed names.
  if (String(reply.columns) !== String(shown.columns)) {
    for (const control of controls("column")) {
      offer(control, [...reply.columns, ...JSON.parse(control.dataset.also ?? "[]")], chosenIn(control));
    }
  }
  for (const place of form.querySelectorAll("[data-findings]")) {
    const found = reply.findings[place.dataset.findings];
    if (found !== shown.findings?.[place.dataset.findings]) place.innerHTML = found ?? "";
  }
  if (reply.names !== shown.names) names.innerHTML = reply.names;
  shown = reply;
}

form.addEventListener("change", async ({ target }) => {
  // A method typed with its settings would overrule the one just picked.
  if (target.matches("[data-widget=component] select")) target.parentNode.querySelector("textarea").value = "";
  if (target.type !== "file") return review();
  for (const file of await upload(form.getAttribute("data-files"), target.files)) {
    await offerFile(file, target.dataset.for);
  }
  target.value = "";
});

async function settle() {
  const reply = await ask(names.dataset.address, new FormData(form));
  for (const file of reply?.added ?? []) await offerFile(file, "synonyms");
}

names.addEventListener("click", ({ target }) => {
  if (target.id === "settle") settle();
  if (target.matches("[data-candidate]")) {
    target.closest(".name").querySelector("input[id]").value = target.textContent;
  }
});

names.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  settle();
});

goToFirstMistake(form);
review({ keepMistakes: true });
