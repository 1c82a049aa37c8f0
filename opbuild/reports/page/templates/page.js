// Shows one operator at a time. Without scripts, the page lists them one after another.
document.documentElement.classList.add("scripted");

let packedSections;
let overviewScroll = 0;

async function unpack(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Map(await new Response(stream).json());
}

async function sectionOf(name) {
  const packed = document.getElementById("packed");
  if (packed) {
    packedSections ??= unpack(packed);
    const html = (await packedSections).get(name);
    if (html && !document.getElementById(`op-${name}`)) packed.insertAdjacentHTML("beforebegin", html);
  }
  return document.getElementById(`op-${name}`);
}

async function show() {
  const overview = document.getElementById("overview");
  const wanted = location.hash.match(/^#op-(.*)/);
  const section = wanted && (await sectionOf(decodeURIComponent(wanted[1])));
  document.querySelector(".current")?.classList.remove("current");
  (section ?? overview).classList.add("current");
  scrollTo(0, section ? 0 : overviewScroll);
}

function filter(event) {
  const wanted = event.target.value.trim().toLowerCase();
  for (const row of document.querySelectorAll("#matrix tbody tr")) {
    row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  }
}

addEventListener("hashchange", show);
addEventListener("DOMContentLoaded", () => {
  document.getElementById("filter").addEventListener("input", filter);
  document.getElementById("overview").addEventListener("click", () => (overviewScroll = scrollY));
  show();
});
