// Finds nodes and ports by what people paste from logs: a name, a GUID, a LID, "leaf3/7".

const MOST_MATCHES_LISTED = 12;
const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });

function hasLid(port, lid) {
  return port.lid > 0 && lid >= port.lid && lid < port.lid + 2 ** port.profile.lmc;
}

// Exact matches come first.
function nodesMatching(fabric, words) {
  const [, saysLid, digits] = /^(lid\s*)?(\d+|0x[\da-f]{1,4})$/.exec(words) ?? [];
  const lid = Number(digits);
  // GUIDs are also written 0002:c903:0001:2345, and without their leading zeros.
  const hex = /^(?:0x)?([\da-f]{6,16})$/.exec(words.replaceAll(':', ''))?.[1];
  const [exact, partial] = [[], []];
  for (const node of fabric.nodes) {
    const name = node.name.toLowerCase();
    if (name === words || (digits && node.ports.some(port => hasLid(port, lid)))) {
      exact.push(node);
    } else if ((!saysLid && name.includes(words)) ||
               (hex && (node.guid.includes(hex) || node.ports.some(port => port.guid?.includes(hex))))) {
      partial.push(node);
    }
  }
  return [...exact, ...partial.sort((a, b) => NATURAL_ORDER.compare(a.name, b.name))];
}

function portsMatching(fabric, words) {
  const whole = nodesMatching(fabric, words).map(node => node.ports[0]);
  const [, name, number] = /^(.*\S)\s*(?:\/|\sport\s*)(\d+)$/.exec(words) ?? [];
  if (!name) return whole;
  const ports = nodesMatching(fabric, name).map(node => node.ports[Number(number)]);
  return [...ports.filter(Boolean), ...whole];
}

function matchItem(port) {
  const { node } = port;
  const uplink = node.isSwitch ? undefined : node.ports.find(each => each.peer)?.peer;
  const worst = node.marks[0]?.severity;
  return element('li', {}, linkTo(port), ' ', element('small', {},
    uplink ? `on ${nameOf(uplink)}` : node.kind, worst && worst !== 'info' && ` ${SIGNS[worst]} ${worst}`));
}

function startSearch(fabric, map, input, results) {
  const search = () => {
    const words = input.value.trim().toLowerCase();
    const ports = words ? portsMatching(fabric, words) : [];
    map.showMatches(words ? ports.map(port => port.node) : null);
    const listed = ports.slice(0, MOST_MATCHES_LISTED);
    const tally = counted(ports.length, 'match', 'matches') +
      (listed.length < ports.length ? `; the first ${listed.length}:` : '');
    results.replaceChildren(
      ...(words ? [element('p', {}, tally), element('ul', {}, listed.map(matchItem))] : []));
  };
  input.addEventListener('input', search);
  input.addEventListener('keydown', event => {
    if (event.key === 'Enter') results.querySelector('a')?.click();
  });
}

