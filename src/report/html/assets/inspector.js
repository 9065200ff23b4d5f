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

function findingList(marks, withNotes) {
  const firsts = marks.filter((mark, i) => i === 0 || mark.finding !== marks[i - 1].finding);
  return firsts.length > 0 && element('ul', {}, firsts.map(mark => element('li', { class: mark.severity },
    element('span', { class: 'badge' }, `${SIGNS[mark.severity]} ${mark.severity}`),
    element('a', { href: `#finding-${mark.finding}` }, mark.rule), ` ${mark.message}`,
    withNotes && mark.note && element('span', { class: 'note' }, mark.note))));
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
    ['enables', end => end.profile.enabled],
    ['supports', end => end.profile.supported],
    ['MTU', end => end.profile.mtu],
    ['data VLs', end => end.profile.lanes],
  ].filter(([, of]) => ends.some(of));
  return [
    findingList(marksAt(port), true),
    tableOf(['', nameOf(port), port.peer ? linkTo(port.peer) : 'no cable seen'],
      [...facts.map(([name, of]) => rowOf([name, ...ends.map(end => String(of(end) || '-'))])),
        ...counterRows(fabric, ends)]),
  ];
}

function portTable(chosen) {
  const ports = chosen.node.ports.slice(1);
  const hasStates = ports.some(port => port.profile.state);
  return tableOf(['port', 'findings', ...(hasStates ? ['state'] : []), 'rate', 'cabled to'], ports.map(port => {
    const marks = marksAt(port);
    const worst = marks[0]?.severity ?? '';
    const rules = [...new Set(marks.map(mark => mark.rule))].join(', ');
    return rowOf([
      linkTo(port, `port ${port.number}`),
      worst && element('b', { class: 'flag' }, `${SIGNS[worst]} ${rules}`),
      ...(hasStates ? [port.profile.state || '-'] : []),
      port.profile.rate || '-',
      port.peer ? linkTo(port.peer) : '-',
    ], { class: `${worst} ${port === chosen ? 'chosen' : ''}` });
  }));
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
    port.number ? portDetails(fabric, port) : findingList(node.marks, false),
    element('h4', {}, 'The ports of ', linkTo(node.ports[0])),
    portTable(port),
  ]);
}

