// What words mean in a fabric: the spellings of docs/reference/names.md, as Resolver in fabric/select.cpp
// reads them. A test compares the two. The words are in lower case, with single blanks.

const MOST_NAMES_OF_LIST = 16384;
const HIGHEST_UNICAST_LID = 0xbfff;

const nameKey = name => name.trim().toLowerCase().replace(/\s+/g, ' ');
const withoutDomain = host => (host.includes(' ') ? host : host.split('.')[0]);

// "gpu[01-16,20],oss1". None if the words are not such a list.
function namesOfList(words) {
  const names = [];
  const expand = word => {
    const [, before, ranges, after] = /^([^[]*)\[([^\]]*)\](.*)$/.exec(word) ?? [];
    if (ranges === undefined) return names.push(word) <= MOST_NAMES_OF_LIST;
    return ranges.split(',').every(range => {
      const [, low, high = low] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(range) ?? [];
      for (let i = Number(low); i <= Number(high); i++) {
        if (!expand(before + String(i).padStart(low.length, '0') + after)) return false;
      }
      return Number(low) <= Number(high);
    });
  };
  const items = (words.match(/(?:\[[^\]]*\]|[^,])+/g) ?? []).map(item => item.trim()).filter(Boolean);
  return items.every(expand) ? names : [];
}

// "leaf1/1/17/2", "leaf1/17/2" or "leaf1/sw17p2": the name, and the number of the port.
function splitAtCage(word) {
  const [, name, ...numbers] = /^(.*?\S)\s*(?:\/|\s(?=cage|port))(?:cage|port|ib|p)?\s*(?:(?:1\/)?(\d+)\/([12])|sw(\d+)p([12]))$/.exec(word) ?? [];
  const [cage, half] = numbers.filter(Boolean).map(Number);
  return cage >= 1 && cage <= 32 ? [name, 2 * (cage - 1) + half] : [];
}

const portsInCages = (nodes, number) => nodes.filter(node => node.hasCages).map(node => node.ports[number]).filter(Boolean);

function globPattern(glob) {
  const plain = text => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  const source = glob.replace(/\*+|\[([!^]?)([^\]]+)\]|\\?(.)/g, (all, not, set, letter) => {
    if (set) return `[${not ? '^' : ''}${plain(set)}]`;
    if (all === '?') return '.';
    return letter ? plain(letter) : '.*';
  });
  try {
    return new RegExp(`^${source}$`);
  } catch {
    return /(?!)/; // a range that runs backwards
  }
}

class Spellings {
  #names = new Map();
  #guids = new Map();
  #hosts = new Map();
  #shortHosts = new Map();

  constructor(fabric) {
    this.nodes = fabric.nodes;
    const enter = (index, key, node) => key && index.set(key, (index.get(key) ?? new Set()).add(node));
    for (const node of fabric.nodes) {
      node.keys = [node.name, node.description, node.hostName].map(nameKey);
      const [name, description, host] = node.keys;
      enter(this.#names, name, node);
      enter(this.#names, description, node);
      enter(this.#hosts, host, node);
      enter(this.#shortHosts, withoutDomain(host), node);
      for (const { guid } of [node, ...node.ports]) enter(this.#guids, guid, node);
    }
  }

  // The ports, with port 0 for a whole node, and the names of a list that are not there.
  find(words) {
    if (/[[,]/.test(words) && !this.#names.has(words)) {
      const each = namesOfList(words).map(name => [name, this.#word(name, false)]);
      const found = each.flatMap(([, ports]) => ports);
      if (found.length) return { found, missing: each.filter(([, ports]) => !ports.length).map(([name]) => name) };
    }
    return { found: this.#word(words, true), missing: [] };
  }

  #word(word, globs) {
    const [owner, caged] = splitAtCage(word);
    if (owner && !this.#names.has(word) && !this.#names.has(word.replace(/\/\d+$/, ''))) {
      return owner === '1' ? [] : portsInCages(this.#withoutSlash(owner, globs).map(port => port.node), caged);
    }
    const whole = this.#withoutSlash(word, globs);
    const [, name, number] = /^(.*\S)\s*(?:\/|\sport\s*)(\d+)$/.exec(word) ?? [];
    if (whole.length || !name) return whole;
    return this.#withoutSlash(name, globs).map(port => port.node.ports[Number(number)]).filter(Boolean);
  }

  #withoutSlash(word, globs) {
    const ports = (nodes, number = 0) => [...nodes].map(node => node.ports[number]).filter(Boolean);
    const named = this.#names.get(word) ?? this.#globbed(word, globs) ?? this.#numbered(word);
    if (named) return ports(named);
    const fields = word.split(word.includes(':') ? ':' : ' ');
    if (fields.length > 3) return [];
    const nodes = this.#ofHost(fields[0].slice(fields[0].indexOf('@') + 1), globs);
    if (fields.length === 1) return ports(nodes);
    const adapters = nodes.filter(node => node.host);
    return ports(fields[1] ? this.#devices(adapters, fields[1]) : adapters, Number(fields[2] ?? 0));
  }

  #globbed(word, globs) {
    if (!globs || !/[*?[\\]/.test(word)) return undefined;
    const pattern = globPattern(word);
    const fitting = this.nodes.filter(node => node.keys.some(key => key && pattern.test(key)));
    return fitting.length ? fitting : undefined;
  }

  #numbered(word) {
    const [, digits] = /^(?:lid\s*)?(\d+|0x[\da-f]+)$/.exec(word) ?? [];
    const lid = Number(digits);
    if (lid <= HIGHEST_UNICAST_LID) {
      const holds = port => port.lid > 0 && lid >= port.lid && lid < port.lid + 2 ** port.profile.lmc;
      return this.nodes.filter(node => node.ports.some(holds));
    }
    const [, hex] = /^(?:[shr]-)?(?:0x)?([\da-f]{1,16})$/.exec(word.replaceAll(':', '')) ?? [];
    const withGuid = value => this.#guids.get(`0x${value.padStart(16, '0')}`);
    return (digits && withGuid(BigInt(digits).toString(16))) || (hex && withGuid(hex));
  }

  #ofHost(host, globs) {
    const named = this.#hosts.get(host) ?? this.#shortHosts.get(withoutDomain(host));
    if (named) return [...named];
    return host === 'all' ? this.nodes.filter(node => node.kind === 'adapter') : this.#globbed(host, globs) ?? [];
  }

  // "HCA-3" does not say which device it is, so it is taken for one only where no other could be.
  #devices(adapters, device) {
    const kernelName = node => /^\S+ (?!hca-)(\S+)$/.exec(node.keys[1])?.[1];
    const isIt = node => [node.keys[0].slice(node.keys[2].length).trim(), kernelName(node), node.guid].includes(device);
    return [...new Set(adapters.map(node => node.host))].flatMap(host => {
      const sure = host.adapters.filter(isIt);
      const possible = host.adapters.filter(node => !kernelName(node));
      return !sure.length && possible.length === 1 && /^(?!hca-)[a-z]/.test(device) ? possible : sure;
    });
  }
}

