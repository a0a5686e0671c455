// Shows the branch of the entry that the address names. Each run of entries is
// a section, and has its rows at the same position in the outline.

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

const runs = all("main > section");
const rows = all("nav > .rows");
const [outline] = all("nav");

/**
 * @param {HTMLElement} run
 * @param {"parent" | "next"} link
 * @returns {HTMLElement | undefined}
 */
const follow = (run, link) => runs[Number(run.dataset[link])];

/** @param {HTMLElement} chosen */
function showBranch(chosen) {
  /** @type {Set<HTMLElement>} */
  const branch = new Set([chosen]);
  for (let run = follow(chosen, "parent"); run; run = follow(run, "parent")) branch.add(run);
  for (let run = follow(chosen, "next"); run; run = follow(run, "next")) branch.add(run);
  runs.forEach((run, i) => {
    run.hidden = !branch.has(run);
    rows[i].classList.toggle("shown", !run.hidden);
  });
  for (const mark of all(".edited")) mark.hidden = runs[Number(mark.dataset.run)].hidden;
}

function navigate() {
  const entry = document.getElementById(location.hash.slice(1));
  const run = entry?.closest("section");
  // Moving within the branch on show keeps it. The root leads to the active one.
  if (!run || run.hidden) showBranch(run ?? runs[0]);
  entry?.scrollIntoView();

  outline.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = outline.querySelector(`a[href="${CSS.escape(location.hash)}"]`);
  row?.setAttribute("aria-current", "location");
  row?.scrollIntoView({ block: "nearest" });
}

outline.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("a")) outline.togglePopover(false);
});
addEventListener("hashchange", navigate);
if (location.hash) navigate();
