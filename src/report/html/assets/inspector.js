// The panel for a host, for one node, or for one of its ports.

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

const stateOf = port => (port.node.isGone ? 'gone' : port.profile.state);

// A finding about one end of a cable is shown at the other end too.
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
    const [{ id, severity, rule, message }] = its;
    return element('li', { class: severity },
      element('span', { class: 'badge' }, `${SIGNS[severity]} ${severity}`),
      byId(id) ? element('a', { href: `#${id}` }, rule) : rule, ` ${message}`,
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

function cabledTo(port) {
  if (!port.isMissing) return port.peer && linkTo(port.peer);
  return [element('b', {}, `${SIGNS.missing} missing: `), linkTo(port.peer), port.peer.node.isGone && [' ', element('em', {}, 'gone')]];
}

function portDetails(fabric, port) {
  const ends = port.peer ? [port, port.peer] : [port];
  const facts = [
    ['GUID', end => end.guid || end.node.guid],
    ['LID', lidsOf],
    ['state', stateOf],
    ['cable last seen', end => end.lastSeen],
    ['runs at', end => end.profile.rate],
    ['enables up to', end => end.profile.enabled],
    ['supports up to', end => end.profile.supported],
    ['MTU', end => end.profile.mtu],
    ['data VLs', end => end.profile.lanes],
  ].filter(([, of]) => ends.some(of));
  return [
    findingList(marksAt(port), notesOf),
    tableOf(['', nameOf(port), cabledTo(port) ?? 'no cable seen'],
      [...facts.map(([name, of]) => rowOf([name, ...ends.map(end => String(of(end) || '-'))])),
        ...counterRows(fabric, ends)]),
  ];
}

// Of a node that is gone, only the ports that had cables are known.
function listedPorts(node) {
  return node.ports.slice(1).filter(port => port.peer || !node.isGone);
}

function portColumns() {
  const flag = port => {
    const marks = marksAt(port);
    const rules = [...new Set(marks.map(mark => mark.rule))].join(', ');
    return marks.length > 0 && element('b', { class: 'flag' }, `${SIGNS[marks[0].severity]} ${rules}`);
  };
  return [['cabled to', cabledTo], ['rate', port => port.profile.rate], ['state', stateOf], ['findings', flag]];
}

function portTable(ports, firstColumns, chosen) {
  const columns = [...firstColumns, ...portColumns()].filter(([, of]) => ports.some(of));
  return tableOf(columns.map(([name]) => name), ports.map(port => rowOf(columns.map(([, of]) => of(port)),
    { class: `${marksAt(port)[0]?.severity ?? ''} ${port === chosen ? 'chosen' : ''}` })));
}

function goneNote(fabric, nodes, subject) {
  const lastSeen = nodes.flatMap(node => node.ports.map(port => port.lastSeen)).filter(Boolean).sort().pop();
  return nodes.length > 0 && element('p', { class: 'gone-nodes' },
    element('b', {}, `${SIGNS.missing} ${subject} gone:`), ' not found in the fabric',
    lastSeen && `, and last seen at ${lastSeen}`, '.',
    !fabric.isComplete && ' Part of the fabric did not answer, so it may still be there.');
}

function hostPanel(fabric, host) {
  const adapters = [...host.adapters].sort((a, b) => NATURAL_ORDER.compare(a.name, b.name));
  const ports = adapters.flatMap(listedPorts);
  const marks = new Set([...adapters.flatMap(node => node.marks), ...ports.flatMap(marksAt)]);
  const gone = adapters.filter(node => node.isGone);
  return [
    element('p', { class: 'about' }, `host \u00b7 ${counted(adapters.length, 'adapter')}`),
    goneNote(fabric, gone, counted(gone.length, 'adapter is', 'adapters are')),
    portTable(ports, [['port', port => linkTo(port)], ['LID', lidsOf]]),
    findingList([...marks].sort((a, b) => a.finding - b.finding), notesOf),
  ];
}

function nodePanel(fabric, port) {
  const { node } = port;
  const lids = (node.isSwitch ? [node.ports[0]] : node.ports).map(lidsOf).filter(Boolean);
  const facts = [node.kind, node.guid, lids.length && `LID ${lids.join(', ')}`].filter(Boolean);
  return [
    element('p', { class: 'about' }, facts.join(' \u00b7 '), node.host && [' \u00b7 host ', linkTo(node.host)]),
    node.isGone && goneNote(fabric, [node], 'It is'),
    port.number ? portDetails(fabric, port) : findingList(node.marks, marks => portLinks(node, marks)),
    element('h4', {}, 'The ports of ', linkTo(node.ports[0])),
    portTable(listedPorts(node), [['port', each => linkTo(each, `port\u00a0${each.number}`)]], port),
  ];
}

function panelOf(fabric, thing) {
  return [
    element('a', { class: 'close', href: '#fabric' }, 'Close'),
    element('h3', {}, nameOf(thing)),
    isHost(thing) ? hostPanel(fabric, thing) : nodePanel(fabric, thing),
  ];
}

