// What every page does: it follows its address, and prints what is folded. What is chosen is kept
// in the address, so Back works, and so does a link to a finding, a host or a port.

function unfoldTo(target) {
  for (let fold = target.closest('details'); fold; fold = fold.parentNode.closest('details')) fold.open = true;
}

// An address from an older report never shows something else in place of what it named.
function whyAstray(id) {
  if (/^(0x|host=)/.test(id)) return ['The node or host that this address names is not in this report.'];
  if (!id.startsWith('finding-')) return [];
  const ruleOf = each => each.slice(0, each.lastIndexOf('-'));
  const alike = [...document.querySelectorAll('.finding[id]')].filter(each => ruleOf(each.id) === ruleOf(id));
  return ['The finding that this address names is not on this page: it is gone, or its places have changed.',
    alike.length > 0 && ' Findings of the same rule: ',
    alike.slice(0, 3).map((each, i) => [i > 0 && '; ',
      element('a', { href: `#${each.id}` }, each.querySelector('.message').textContent)])];
}

function foldsOfFindings() {
  return [...document.querySelectorAll('.finding[id]')].flatMap(finding =>
    [...finding.querySelectorAll('details')].map(fold => [`${finding.id} ${fold.className}`, fold]));
}

class Page {
  // `startView` makes the map's view, in pages that have the scripts for one.
  constructor(startView) {
    this.startView = startView;
    this.unfolded = new Set();
    addEventListener('hashchange', () => this.follow());
    addEventListener('click', event => {
      const link = event.target.closest('a');
      if (link?.classList.contains('close')) {
        event.preventDefault();
        this.close();
      } else if (link?.getAttribute('href') === location.hash) {
        this.follow();
      }
    });
    addEventListener('keydown', event => {
      if (event.key === 'Escape' && this.escape()) event.preventDefault();
    });
    this.unfoldForPrint();
    this.load();
    this.follow();
  }

  // A sweep in the middle of a change may lack a finding that the next has again.
  keepingFolds(renewal) {
    for (const [name, fold] of foldsOfFindings()) this.unfolded[fold.open ? 'add' : 'delete'](name);
    renewal();
    for (const [name, fold] of foldsOfFindings()) fold.open ||= this.unfolded.has(name);
  }

  // At first, and after each renewal of a live page. It neither scrolls nor moves the focus.
  load() {
    if (byId('fabric-data')) {
      this.view ??= this.startView(this);
      this.view.load(JSON.parse(byId('fabric-data').textContent));
    }
    this.show();
  }

  show() {
    const id = location.hash.slice(1);
    document.querySelector('.addressed')?.classList.remove('addressed');
    const finding = id.startsWith('finding-') ? byId(id) : null;
    finding?.classList.add('addressed');
    const chosen = this.view?.choose(location.hash);
    const why = finding || chosen ? [] : whyAstray(id);
    byId('astray').hidden = why.length === 0;
    showIn(byId('astray'), why, ' ', element('a', { class: 'close', href: '#' }, 'Close'));
    return finding;
  }

  follow() {
    const finding = this.show();
    this.view?.reveal();
    if (!finding) return;
    unfoldTo(finding);
    scrollBy(0, finding.getBoundingClientRect().top - byId('bar').offsetHeight - 12);
  }

  // Without a step in the history.
  moveTo(address) {
    history.replaceState(null, '', address);
    this.follow();
  }

  close() {
    this.view?.releaseFocus();
    history.pushState(null, '', location.href.split('#')[0]);
    this.show();
  }

  // Each press undoes one thing. Returns whether there was any.
  escape() {
    if (this.view?.leaveSearch()) return true;
    if (!this.view?.chosen && byId('astray').hidden) return this.view?.escape();
    this.close();
    return true;
  }

  // print.css does the same, in the browsers that let it.
  unfoldForPrint() {
    let folded = [];
    addEventListener('beforeprint', () => {
      folded.push(...document.querySelectorAll('details:not([open], .meaning)'));
      for (const fold of folded) fold.open = true;
    });
    addEventListener('afterprint', () => {
      for (const fold of folded) fold.open = false;
      folded = [];
    });
  }
}

