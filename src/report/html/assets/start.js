// What is chosen is kept in the address, so Back works, and so does a link to a port.

const byId = id => document.getElementById(id);

function startFabric(fabric) {
  const map = new FabricMap(fabric, byId('map'));
  const panel = byId('inspector');
  startSearch(fabric, map, byId('search'), byId('matches'));
  document.querySelector('.scripted').hidden = false;
  byId('map-hint').textContent = `${map.isBundled ? 'A grey line is all the cables between two groups. ' : ''
  }Click a switch or a marked cable to see its ports.`;

  const follow = () => {
    const finding = location.hash.startsWith('#finding-') && byId(location.hash.slice(1));
    if (finding) {
      finding.closest('details')?.setAttribute('open', '');
      finding.scrollIntoView();
      return;
    }
    const port = portAt(fabric, location.hash);
    map.choose(port);
    inspect(fabric, panel, port);
    if (!port) return;
    panel.focus({ preventScroll: true });
    // As much of the map as fits stays in view, above the panel.
    scrollBy(0, panel.getBoundingClientRect().top - 0.55 * innerHeight);
  };
  addEventListener('hashchange', follow);
  addEventListener('click', event => {
    if (event.target.closest('a')?.getAttribute('href') === location.hash) follow();
  });
  follow();
  document.body.dataset.ready = performance.now().toFixed(0);
}

// A served page reloads itself, but not in the middle of someone's click or word.
function keepFresh(seconds) {
  let timer = setTimeout(() => location.reload(), 1000 * seconds);
  for (const sign of ['keydown', 'pointerdown', 'wheel']) {
    addEventListener(sign, () => {
      clearTimeout(timer);
      timer = setTimeout(() => location.reload(), 1000 * Math.max(seconds, 30));
    }, { passive: true });
  }
}

const reloadEvery = document.querySelector('meta[name=reload-every]')?.content;
if (reloadEvery) keepFresh(Number(reloadEvery));
if (byId('fabric-data')) startFabric(readFabric(JSON.parse(byId('fabric-data').textContent)));
