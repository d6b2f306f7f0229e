export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. Empty children are left out. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

/** The address of one of the server's routes, with the page's token. */
export function route(path) {
  const address = new URL(path, location.href);
  address.search = location.search;
  return address.href;
}

export const openSocket = (path) => new WebSocket(route(path).replace(/^http/, "ws"));
