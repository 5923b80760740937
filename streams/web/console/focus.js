// Keeping a person's place while a part of the page is replaced.
const ROWS = "li, tr";
const CONTROLS = "a, button, input, select, textarea, summary, [tabindex]";

// Something whose text changes, as "Pin" does to "Unpin", says that it is the same with `data-key`.
function nameOf(part) {
  const row = part.closest(ROWS);
  return JSON.stringify([
    row && (row.dataset.key ?? row.firstChild?.textContent),
    part.tagName,
    part.dataset.key ?? part.ariaLabel ?? part.textContent,
  ]);
}

// Notes what is open and focused in `parent`, and returns a function that brings both back.
export function placeIn(parent) {
  const all = (selector) => [...parent.querySelectorAll(selector)];
  const open = new Set(all("details[open] > summary").map(nameOf));
  const focused = document.activeElement;
  const name = parent.contains(focused) && nameOf(focused);
  const place = all(ROWS).indexOf(focused.closest(ROWS));
  return () => {
    for (const summary of all("summary")) if (open.has(nameOf(summary))) summary.parentNode.open = true;
    if (!name || document.activeElement === focused) return;
    const same = all(CONTROLS).find((control) => nameOf(control) === name);
    // Never the next row's button, which a second Enter would press.
    const target =
      same ??
      all(ROWS)
        .slice(0, place + 1)
        .at(-1) ??
      parent;
    if (!target.matches(CONTROLS)) target.tabIndex = -1;
    target.focus({ preventScroll: true });
  };
}
