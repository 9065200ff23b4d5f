// Reads what fabric_data.cpp wrote. Text from it goes into the page only as text nodes.
//
//   nodes     [name, key, kind, ports]; the key is the GUID, with "~N" if that is repeated
//   a port    [profile, peer's node or -1, peer's port, LID, own GUID, {counter: value}], cut short
//   findings  [severity, rule, message], worst first
//   marks     [finding, note, node, port, far node, far port]; port 0 is the whole node

const SIGNS = { error: '\u2715', warning: '\u25b2', info: '\u2022' };

function readFabric(data) {
  const nodes = data.nodes.map(([name, key, kind]) => (
    { name, key, kind, guid: key.split('~')[0], isSwitch: kind.endsWith('switch'), marks: [] }));
  nodes.forEach((node, index) => {
    node.ports = data.nodes[index][3].map(([profile, , , lid, guid, counters], number) => (
      { node, number, profile: data.profiles[profile], lid, guid, counters: counters ?? {} }));
  });
  nodes.forEach((node, index) => data.nodes[index][3].forEach(([, peerNode, peerPort], number) => {
    node.ports[number].peer = nodes[peerNode]?.ports[peerPort];
  }));
  const marks = data.marks.map(([finding, note, node, port, farNode, farPort]) => {
    const [severity, rule, message] = data.findings[finding];
    const ends = [nodes[node].ports[port]];
    if (farNode !== undefined) ends.push(nodes[farNode].ports[farPort]);
    return { finding, severity, rule, message, note: data.notes[note], ends };
  });
  for (const mark of marks) {
    for (const node of new Set(mark.ends.map(end => end.node))) node.marks.push(mark);
  }
  return { nodes, marks, counters: data.counters, byKey: new Map(nodes.map(n => [n.key, n])) };
}

// A node is addressed as its port 0.
function addressOf(port) {
  return `#${port.node.key}${port.number ? `/${port.number}` : ''}`;
}

function portAt(fabric, address) {
  const [key, number] = address.slice(1).split('/');
  return fabric.byKey.get(key)?.ports[Number(number ?? 0)];
}

function nameOf(port) {
  return port.number ? `${port.node.name} port ${port.number}` : port.node.name;
}

function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function linkTo(port, words = nameOf(port)) {
  return element('a', { href: addressOf(port) }, words);
}

