// A part of a page that is drawn anew only when its data changes, so that selected text stays selected.
import { fill, h } from "./dom.js";

export function following(draw, attributes = {}) {
  const element = h("div", attributes);
  let shown;
  const show = (data) => {
    if (JSON.stringify(data) === shown) return;
    shown = JSON.stringify(data);
    fill(element, draw(data));
  };
  return { element, show };
}
