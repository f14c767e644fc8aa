// Every element is made here, and every text becomes a text node, so nothing that is shown is ever read as markup.

export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

function present(children) {
  return children.flat(Infinity).filter((child) => child);
}

export function address(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function badge(status) {
  return el(["confirmed", "reproduced", "ran"].includes(status) ? `span.badge.${status}` : "span.badge", {}, status);
}

export function notice(text) {
  return el("div.notice", {}, text);
}

export function failure(error) {
  return el(
    "div.notice.error",
    { role: "alert" },
    el("strong", {}, error.type ? `${error.type}: ` : ""),
    error.message,
  );
}

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${["bytes", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
