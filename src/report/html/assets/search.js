// Finds nodes, hosts and ports by what commands take, and by parts of names and GUIDs.

const MATCHES_LISTED_AT_FIRST = 12;
const MOST_MISSING_NAMED = 12;

function portsHolding(fabric, words) {
  const holding = part => {
    // GUIDs are also written 0002:c903:0001:2345.
    const hex = /^(?:0x)?([\da-f]{6,16})$/.exec(part.replaceAll(':', ''))?.[1];
    return fabric.nodes.filter(node => node.keys.some(key => key.includes(part)) ||
      (hex && [node, ...node.ports].some(({ guid }) => guid?.includes(hex))));
  };
  const [, name, number] = /^(.*\S)\s*(?:\/|\sport\s*)(\d+)$/.exec(words) ?? [];
  const ports = name ? holding(name).map(node => node.ports[Number(number)]) : [];
  const [owner, caged] = splitAtCage(words);
  if (owner) ports.push(...portsInCages(holding(owner), caged));
  return [...ports.filter(Boolean), ...holding(words).map(node => node.ports[0])];
}

// If a host has several adapters and all of them match, the host is listed instead of them.
function withHosts(ports) {
  const all = new Set(ports);
  const isWhole = host => host?.adapters.length > 1 && host.adapters.every(node => all.has(node.ports[0]));
  return ports.map(port => (!port.number && isWhole(port.node.host) ? port.node.host : port))
    .sort((a, b) => NATURAL_ORDER.compare(nameOf(a), nameOf(b)));
}

function aboutMatch(thing) {
  if (isHost(thing)) {
    const gone = thing.adapters.filter(node => node.isGone).length;
    return `host, ${counted(thing.adapters.length, 'adapter')}${gone ? `, ${gone} gone` : ''}`;
  }
  const { node } = thing;
  const uplink = node.isSwitch ? undefined : node.ports.find(each => each.peer)?.peer;
  if (!uplink) return node.isGone ? `${node.kind}, gone` : node.kind;
  return `${node.isGone ? 'gone from' : 'on'} ${nameOf(uplink)}`;
}

function matchItem(thing) {
  const worst = ['error', 'warning'].find(
    severity => nodesOf(thing).some(node => node.marks[0]?.severity === severity));
  return element('li', {}, linkTo(thing), ' ',
    element('small', {}, aboutMatch(thing), worst && ` ${SIGNS[worst]} ${worst}`));
}

class Search {
  constructor(onMatches) {
    [this.input, this.results] = [byId('search'), byId('matches')];
    this.onMatches = onMatches;
    this.input.addEventListener('input', () => {
      this.listsAll = false;
      this.show();
    });
    this.results.addEventListener('click', event => {
      if (event.target.closest('button')) this.listAll();
    });
    for (const each of [this.input, this.results]) each.addEventListener('keydown', event => this.takeKey(event));
  }

  load(fabric) {
    this.fabric = fabric;
    this.spellings = undefined;
    this.show();
  }

  // Returns whether there was a search.
  clear() {
    if (!this.input.value) return false;
    if (this.results.contains(document.activeElement)) this.input.focus();
    this.input.value = '';
    this.show();
    return true;
  }

  listAll() {
    this.listsAll = true;
    this.show();
    this.results.querySelectorAll('a')[MATCHES_LISTED_AT_FIRST]?.focus();
  }

  takeKey(event) {
    if (event.key === 'Enter' && event.target === this.input) this.results.querySelector('a')?.click();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const stops = [this.input, ...this.results.querySelectorAll('a, button')];
    stops[stops.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  }

  // The matches that a command would find for these words come first.
  matches(words) {
    this.spellings ??= new Spellings(this.fabric);
    const { found, missing } = this.spellings.find(words);
    return { things: [...new Set([...withHosts(found), ...withHosts(portsHolding(this.fabric, words))])], missing };
  }

  show() {
    const words = nameKey(this.input.value.trim().replace(/^(['"])(.*)\1$/, '$2'));
    if (!words) {
      this.onMatches(null);
      showIn(this.results);
      return;
    }
    const { things, missing } = this.matches(words);
    this.onMatches(things.flatMap(nodesOf));
    const listed = this.listsAll ? things : things.slice(0, MATCHES_LISTED_AT_FIRST);
    const unnamed = missing.length - MOST_MISSING_NAMED;
    showIn(this.results,
      element('p', {}, counted(things.length, 'match', 'matches')),
      missing.length > 0 && element('p', { class: 'unmatched' },
        `Not in the fabric: ${missing.slice(0, MOST_MISSING_NAMED).join(', ')}`, unnamed > 0 && ` and ${unnamed} more`),
      element('div', { class: 'listed' }, element('ul', {}, listed.map(matchItem))),
      listed.length < things.length && element('button', {}, `Show all ${things.length.toLocaleString('en')}`));
  }
}

