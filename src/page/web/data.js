// Reads the data that the page holds. What a list needs is JSON. The code is most of the bytes, so
// it stands apart in compressed chunks, which are read only to open a row or to search.

/** @typedef {Record<string, any>} Detail */

/** @type {(kind: string) => any[]} */
const blocks = (kind) => Array.from(document.querySelectorAll(`script.${kind}`), (it) => JSON.parse(it.textContent));

const CHUNKS = document.querySelectorAll("script.details");
const DETAILS_IN_CHUNK = blocks("chunk-size")[0];
/** @type {Promise<void>[]} */
const unpacking = [];
/** @type {Detail[][]} */
const unpacked = [];

/** @type {(chunk: number) => Promise<void>} */
async function unpack(chunk) {
  const binary = atob(CHUNKS[chunk].textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  unpacked[chunk] = await new Response(stream).json();
}

/** @type {(chunk: number) => Promise<void>} */
const load = (chunk) => (unpacking[chunk] ??= unpack(chunk));

/** @type {() => Promise<unknown>} */
const loadAllDetails = () => Promise.all(Array.from(CHUNKS, (_, chunk) => load(chunk)));

/**
 * Its chunk must have been loaded.
 * @type {(index: number) => Detail}
 */
const loadedDetail = (index) => unpacked[Math.floor(index / DETAILS_IN_CHUNK)][index % DETAILS_IN_CHUNK];

/** @type {(index: number) => Promise<Detail>} */
async function detailAt(index) {
  await load(Math.floor(index / DETAILS_IN_CHUNK));
  return loadedDetail(index);
}
