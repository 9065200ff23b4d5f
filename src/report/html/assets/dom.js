// Makes and changes elements. Text from a report goes into the page only as text nodes.

const byId = id => document.getElementById(id);

function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

// Makes `shown` like `fresh` by changing only what differs. So a reader keeps the focus, the
// selected text, the place in the page and what was unfolded.
function renew(shown, fresh) {
  if (!(shown instanceof Element)) {
    if (shown.data !== fresh.data) shown.data = fresh.data;
    return;
  }
  if (shown.hasAttribute('data-kept') || shown.isEqualNode(fresh)) return;
  for (const name of shown.getAttributeNames()) {
    if (name !== 'open' && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  renewChildren(shown, [...fresh.childNodes]);
}

function renewChildren(parent, fresh) {
  const keyOf = node => [node.nodeName,
    node.id || node.getAttribute?.('href') || node.getAttribute?.('class')].join();
  const unused = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    if (!unused.has(keyOf(node))) unused.set(keyOf(node), []);
    unused.get(keyOf(node)).push(node);
  }
  const wanted = fresh.map(node => {
    const same = unused.get(keyOf(node))?.pop();
    if (same) renew(same, node);
    return same ?? node;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    // An element loses its state when it is moved, so remove the text nodes in front of it instead.
    while (next instanceof Text && node instanceof Element && node.parentNode === parent) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function showIn(parent, ...children) {
  renewChildren(parent, [...element('div', {}, children).childNodes]);
}

