// Keeps work in the browser, so that it outlives a reload, a closed tab and a restart of the program.
// Each tab has records of its own. A tab that has none for a key takes over the newest that another left.
const STORE = "work";

const finished = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

async function openDatabase() {
  sessionStorage.tab ??= String(Math.random());
  const opening = indexedDB.open("leafstation");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  return finished(opening);
}

const database = await openDatabase().catch(() => null);
const reading = () => database.transaction(STORE).objectStore(STORE);
const ownKey = (key) => [key, sessionStorage.tab];

// Resolves to whether the change is on disk.
function write(change) {
  if (!database) return Promise.resolve(false);
  const transaction = database.transaction(STORE, "readwrite");
  change(transaction.objectStore(STORE));
  transaction.commit();
  return new Promise((resolve) => {
    transaction.oncomplete = () => resolve(true);
    transaction.onabort = () => resolve(false);
  });
}

export const keep = (key, record) => write((store) => store.put({ ...record, tab: sessionStorage.tab, at: Date.now() }, ownKey(key)));
export const forget = (key) => write((store) => store.delete(ownKey(key)));

export async function keptKeys() {
  return database ? (await finished(reading().getAllKeys())).map(([key]) => key) : [];
}

export async function recall(key) {
  if (!database) return null;
  const records = await finished(reading().getAll(IDBKeyRange.bound([key], [key, []])));
  const own = records.find((record) => record.tab === sessionStorage.tab);
  if (own || !records.length) return own;
  const newest = records.reduce((first, second) => (second.at > first.at ? second : first));
  await write((store) => {
    store.put({ ...newest, tab: sessionStorage.tab }, ownKey(key));
    store.delete([key, newest.tab]);
  });
  return newest;
}
