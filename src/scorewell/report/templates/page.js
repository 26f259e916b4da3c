// A link opens the section that holds its evidence, and printing opens them all.
function reveal(hash) {
  const evidence = document.getElementById(hash.slice(1));
  if (!evidence) return;
  evidence.closest("details")?.setAttribute("open", "");
  evidence.scrollIntoView();
}
for (const link of document.links) link.addEventListener("click", () => reveal(link.hash));
reveal(location.hash);

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const section of folded) section.open = true;
});
addEventListener("afterprint", () => {
  for (const section of folded) section.open = false;
});
