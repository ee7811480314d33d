import { deflateRawSync, inflateRawSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { cached } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { hasConcealed } from "../../model/sensitive.ts";
import type { Revision, StoredRecord } from "../../model/store.ts";

const MOST_UNCOMPRESSED = 2000;
/** The most that deflate can use. */
const DICTIONARY_BYTES = 32 * 1024;

/** A stored record that may be compressed in memory. Each read of `record` may return another copy. */
export class CachedRecord implements StoredRecord {
  readonly revision: Revision;
  readonly #cache: RecordCache;
  /** Set once the record has been evicted. A string takes far less room than a small Buffer. */
  compressed: string | undefined;
  dictionary: Buffer | undefined;
  /** Set for a record that is outside the cache, and is never compressed. */
  plain: ResourceRecord | undefined;

  constructor(cache: RecordCache, revision: Revision) {
    this.#cache = cache;
    this.revision = revision;
  }

  get record(): ResourceRecord {
    return this.plain ?? this.#cache.read(this);
  }
}

/** It outlasts the record, so it leaves out the private state, which may hold secrets. */
function dictionaryOf({ external, ...rest }: ResourceRecord): Buffer {
  const text = JSON.stringify({ ...rest, external: external && { ...external, privateState: undefined } });
  return Buffer.from(text.slice(0, DICTIONARY_BYTES));
}

/** Keeps all but the records that were used last in compressed form, which takes about a tenth of the memory. */
export class RecordCache {
  readonly #recent: LRUCache<CachedRecord, ResourceRecord>;
  /** For each kind, made from the first record that was compressed. The others have most of their text in common with it. */
  readonly #dictionaries = new Map<string, Buffer>();

  constructor(max = MOST_UNCOMPRESSED) {
    this.#recent = new LRUCache({ max, dispose: (record, entry) => this.#compress(entry, record) });
  }

  add(record: ResourceRecord, revision: Revision): CachedRecord {
    const entry = new CachedRecord(this, revision);
    // The engine finds the real values of concealed outputs by the very object, so that it can conceal them in errors.
    if (hasConcealed(record.status.atProvider)) entry.plain = record;
    else this.#recent.set(entry, record);
    return entry;
  }

  /** For a record that has been replaced or removed. It stays readable, and is freed as soon as nothing else holds it. */
  drop(entry: CachedRecord): void {
    entry.plain ??= this.#recent.peek(entry);
    this.#recent.delete(entry);
  }

  read(entry: CachedRecord): ResourceRecord {
    let record = this.#recent.get(entry);
    if (record) return record;
    const { compressed = "", dictionary } = entry;
    record = JSON.parse(
      inflateRawSync(Buffer.from(compressed, "latin1"), { dictionary, chunkSize: 4000 }).toString(),
    ) as ResourceRecord;
    this.#recent.set(entry, record);
    return record;
  }

  #compress(entry: CachedRecord, record: ResourceRecord): void {
    if (entry.plain || entry.compressed !== undefined) return;
    const text = JSON.stringify(record);
    const dictionary = cached(this.#dictionaries, record.kind, () => dictionaryOf(record));
    entry.dictionary = dictionary;
    entry.compressed = deflateRawSync(text, { dictionary, chunkSize: 1000, memLevel: 4 }).toString("latin1");
  }
}
