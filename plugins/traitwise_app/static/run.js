import { ask } from "./forms.js";

const progress = document.getElementById("progress");

async function follow() {
  const reply = await ask(progress.dataset.address);
  if (reply?.go) location.replace(reply.go);
  if (!reply?.progress) return;
  progress.innerHTML = reply.progress;
  follow();
}

if (progress) follow();
