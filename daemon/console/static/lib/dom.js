// Pages are built from elements and text nodes, never from markup, so whatever a user typed stays text.

/** `h("a.button", { href }, "Open")`. The attributes may be left out; null and false are skipped. */
export function h(tagAndClasses, ...parts) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  return build(element, parts);
}

export function svg(tag, ...parts) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), parts);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Move a screen reader, and the keyboard, to a new screen's heading. */
export function focusHeading(screen) {
  const heading = screen.querySelector("h1");
  heading.tabIndex = -1;
  heading.focus();
}

function build(element, parts) {
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, parts);
}
