import { ask, say, upload } from "./forms.js";

const drop = document.getElementById("drop");
const list = document.getElementById("files");
const { address } = drop.dataset;

async function showFiles(adding) {
  list.ariaBusy = "true";
  const added = await adding;
  if (added?.length !== 0) list.innerHTML = (await ask(address)) ?? "";
  list.ariaBusy = null;
}

for (const input of drop.querySelectorAll("input")) {
  input.addEventListener("change", async () => {
    const files = [...input.files].filter((file) => !file.name.startsWith("."));
    await showFiles(upload(address, files, files[0]?.webkitRelativePath.split("/")[0]));
    input.value = "";
  });
}

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  drop.classList.add("over");
});
document.addEventListener("dragleave", () => drop.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  drop.classList.remove("over");
  if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
    say("To add a folder, press “Choose a folder of landmarks”.");
  } else {
    showFiles(upload(address, [...event.dataTransfer.files]));
  }
});

showFiles();
