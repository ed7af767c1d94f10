// Every form is sent in the background, so that a mistake appears without losing what was typed.

const trouble = document.getElementById("trouble");

/** The app's reply to a request, or nothing if there was a problem, which is then shown. */
export async function ask(address, body) {
  let problem = "The app has stopped; start it again, and use the address that it prints.";
  try {
    const response = await fetch(address, body && { method: "POST", body });
    if (response.ok) {
      trouble.textContent = "";
      const isData = response.headers.get("Content-Type").includes("json");
      return await (isData ? response.json() : response.text());
    }
    problem = await response.text();
  } catch {
    // The first sentence stands.
  }
  say(problem);
}

export function say(problem) {
  trouble.textContent = problem;
  trouble.scrollIntoView({ block: "nearest" });
}

/** Add files, or one folder of them; gives the names under which they are kept. */
export async function upload(address, files, folder) {
  const body = new FormData();
  for (const file of files) body.append("file", file, file.name);
  if (folder) body.append("folder", folder);
  const reply = await ask(address, body);
  if (reply?.mistakes) say(reply.mistakes[""]);
  return reply?.added ?? [];
}

export function showMistakes(form, mistakes) {
  for (const place of form.querySelectorAll("[data-mistake]")) {
    const name = place.dataset.mistake;
    place.textContent = Object.hasOwn(mistakes, name) ? mistakes[name] : "";
  }
}

export function goToFirstMistake(form) {
  const place = form.querySelector("[data-mistake]:not(:empty)");
  place?.closest("details")?.setAttribute("open", "");
  if (place?.dataset.mistake) place.parentNode.querySelector("input, select, textarea")?.focus();
  place?.scrollIntoView({ block: "center" });
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  // A field can hide a form's property of the same name, so attributes are read as attributes.
  const question = form.getAttribute("data-confirm");
  if (form.ariaBusy || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  const reply = await ask(form.getAttribute("action"), new FormData(form));
  if (reply?.go) location.assign(reply.go);
  form.ariaBusy = null;
  showMistakes(form, reply?.mistakes ?? {});
  goToFirstMistake(form);
  const answer = form.querySelector("[data-answer]");
  if (answer) answer.innerHTML = reply?.answer ?? "";
});
