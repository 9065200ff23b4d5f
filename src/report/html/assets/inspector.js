// The panel for one node, and for one of its ports.

function tableOf(headings, rows) {
  return element('div', { class: 'scrolls' }, element('table', { class: 'figures' },
    element('tr', {}, headings.map(words => element('th', {}, words))), rows));
}

function rowOf(cells, attributes = {}) {
  return element('tr', attributes, cells.map(cell => element('td', {}, cell)));
}

function lidsOf(port) {
  const { lid, profile } = port.node.isSwitch ? port.node.ports[0] : port;
  if (!lid) return '';
  return profile.lmc ? `${lid}-${lid + 2 ** profile.lmc - 1}` : `${lid}`;
}

// A finding about one end of a cable concerns whoever looks at the other.
function marksAt(port) {
  const near = port.node.marks.filter(mark => mark.ends.includes(port));
  const far = port.number && port.peer ? port.peer.node.marks.filter(
    mark => mark.ends.includes(port.peer) || (!mark.ends[0].number && !port.peer.node.isSwitch)) : [];
  return [...new Set([...near, ...far])].sort((a, b) => a.finding - b.finding);
}

// Each finding once, with what `detailOf` makes of its marks.
function findingList(marks, detailOf) {
  const byFinding = new Map();
  for (const mark of marks) {
    if (!byFinding.has(mark.finding)) byFinding.set(mark.finding, []);
    byFinding.get(mark.finding).push(mark);
  }
  return marks.length > 0 && element('ul', {}, [...byFinding.values()].map(its => {
    const [{ finding, severity, rule, message }] = its;
    return element('li', { class: severity },
      element('span', { class: 'badge' }, `${SIGNS[severity]} ${severity}`),
      element('a', { href: `#finding-${finding}` }, rule), ` ${message}`,
      element('span', { class: 'note' }, detailOf(its)));
  }));
}

function notesOf(marks) {
  return [...new Set(marks.map(mark => mark.note).filter(Boolean))].join('; ');
}

function portLinks(node, marks) {
  const ports = [...new Set(marks.flatMap(mark => mark.ends))]
    .filter(port => port.node === node && port.number).sort((a, b) => a.number - b.number);
  if (!ports.length) return notesOf(marks);
  return ports.flatMap((port, i) => [i ? ', ' : `at port${ports.length > 1 ? 's' : ''} `, linkTo(port, `${port.number}`)]);
}

function counterRows(fabric, ends) {
  const valueAt = (port, counter) => {
    if (!port.profile.read.includes(counter)) return 'not read';
    const [, digits, full] = /(\d+)(\+?)/.exec(port.counters[counter] ?? '0');
    return BigInt(digits).toLocaleString('en') + (full ? ' or more' : '');
  };
  const raised = [...fabric.counters.keys()].filter(counter => ends.some(end => end.counters[counter]));
  const rest = port => {
    const zeros = port.profile.read.filter(counter => !raised.includes(counter)).length;
    return port.profile.read.length ? `${zeros} read, all 0` : 'not read';
  };
  return [...raised.map(counter => rowOf([fabric.counters[counter], ...ends.map(end => valueAt(end, counter))])),
    rowOf([raised.length ? 'other error counters' : 'error counters', ...ends.map(rest)])];
}

function portDetails(fabric, port) {
  const ends = port.peer ? [port, port.peer] : [port];
  const facts = [
    ['GUID', end => end.guid || end.node.guid],
    ['LID', lidsOf],
    ['state', end => end.profile.state],
    ['runs at', end => end.profile.rate],
    ['enables up to', end => end.profile.enabled],
    ['supports up to', end => end.profile.supported],
    ['MTU', end => end.profile.mtu],
    ['data VLs', end => end.profile.lanes],
  ].filter(([, of]) => ends.some(of));
  return [
    findingList(marksAt(port), notesOf),
    tableOf(['', nameOf(port), port.peer ? linkTo(port.peer) : 'no cable seen'],
      [...facts.map(([name, of]) => rowOf([name, ...ends.map(end => String(of(end) || '-'))])),
        ...counterRows(fabric, ends)]),
  ];
}

function portTable(chosen) {
  const ports = chosen.node.ports.slice(1);
  const marks = new Map(ports.map(port => [port, marksAt(port)]));
  const worstAt = port => marks.get(port)[0]?.severity ?? '';
  const rulesAt = port => [...new Set(marks.get(port).map(mark => mark.rule))].join(', ');
  const columns = [
    ['port', port => linkTo(port, `port\u00a0${port.number}`)],
    ['cabled to', port => port.peer && linkTo(port.peer)],
    ['rate', port => port.profile.rate],
    ['state', port => port.profile.state],
    ['findings', port => worstAt(port) && element('b', { class: 'flag' }, `${SIGNS[worstAt(port)]} ${rulesAt(port)}`)],
  ].filter(([, of]) => ports.some(of));
  return tableOf(columns.map(([name]) => name), ports.map(port => rowOf(
    columns.map(([, of]) => of(port)), { class: `${worstAt(port)} ${port === chosen ? 'chosen' : ''}` })));
}

function inspect(fabric, panel, port) {
  panel.hidden = !port;
  if (!port) return;
  const { node } = port;
  const lids = (node.isSwitch ? [node.ports[0]] : node.ports).map(lidsOf).filter(Boolean);
  panel.replaceChildren();
  fill(panel, {}, [
    element('a', { class: 'close', href: '#fabric' }, 'Close'),
    element('h3', {}, nameOf(port)),
    element('p', { class: 'about' },
      [node.kind, node.guid, lids.length && `LID ${lids.join(', ')}`].filter(Boolean).join(' \u00b7 ')),
    port.number ? portDetails(fabric, port) : findingList(node.marks, marks => portLinks(node, marks)),
    element('h4', {}, 'The ports of ', linkTo(node.ports[0])),
    portTable(port),
  ]);
}

