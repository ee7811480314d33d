import { closeSync, existsSync, mkdirSync, openSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import Database from "libsql";
import type { Address } from "../model/address.ts";
import { systemRandom } from "../model/random.ts";
import type { ResourceRecord } from "../model/record.ts";
import { parseRecord, serializeRecord } from "../model/record-format.ts";
import { type Revision, type StateMetadata, type StoredRecord, StoreError } from "../model/store.ts";
import type { Seal } from "../model/transfer.ts";
import { messageOf } from "../model/user-error.ts";
import { acquireLock } from "./file-lock.ts";
import {
  changedByAnother,
  FORMAT_VERSION,
  MOST_TOMBSTONES,
  newerFormat,
  newPlanKey,
  parseSeal,
  RESTORE,
  SEALED_FORMAT_VERSION,
  type StateReader,
  type StateWriter,
  stateLost,
  type WriterOptions,
} from "./opening.ts";
import { StateFiles } from "./state-files.ts";

/** "EVKL": tells our files from any other SQLite database. */
const APPLICATION_ID = 0x45564b4c;

type Connection = InstanceType<typeof Database>;
type Statement = ReturnType<Connection["prepare"]>;

export interface StackOptions {
  /** From `--stack`. An existing state must agree with it. */
  readonly stack?: string;
}

function explained(path: string, doing: string, error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  const damaged = /not a database|malformed|no such (table|column)/i.test(messageOf(error));
  const remedy = damaged ? RESTORE : "Check its permissions and the free space.";
  return new StoreError(`Cannot ${doing} the state ${path}: ${messageOf(error)}. ${remedy}`);
}

// libsql aborts the process when given anything but an array of strings and numbers to bind.
function rows(database: Connection, sql: string): unknown[][] {
  return database.prepare(sql).raw().all([]) as unknown[][];
}

/** The stack's id, or undefined for a database that has nothing in it yet. Refuses any file that is not ours to use. */
function identify(database: Connection, path: string, { stack }: StackOptions): string | undefined {
  const single = (sql: string): unknown => rows(database, sql)[0]?.[0];
  const version = Number(single("PRAGMA user_version"));
  if (single("SELECT count(*) FROM sqlite_master") === 0) return undefined;
  if (single("PRAGMA application_id") !== APPLICATION_ID) {
    throw new StoreError(`${path} is a database, but not an evenkeel state. Choose another --state.`);
  }
  if (version > SEALED_FORMAT_VERSION) throw newerFormat(`The state ${path}`, version, SEALED_FORMAT_VERSION);
  const stackId = single("SELECT id FROM stack");
  if (typeof stackId !== "string") throw new Error("its stack id is malformed");
  if (stack !== undefined && stack !== stackId) {
    throw new StoreError(
      `The state ${path} belongs to stack "${stackId}", not "${stack}". Give each stack its own --state.`,
    );
  }
  return stackId;
}

function sealOf(database: Connection): Seal | undefined {
  if (rows(database, "PRAGMA user_version")[0]?.[0] !== SEALED_FORMAT_VERSION) return undefined;
  return parseSeal(rows(database, "SELECT seal FROM seal")[0]?.[0]);
}

function listRecords(database: Connection, path: string): StoredRecord[] {
  try {
    return rows(database, "SELECT address, revision, record FROM resources ORDER BY address").map(
      ([address, revision, text]) => ({
        record: parseRecord(String(text), String(address)),
        revision: String(revision),
      }),
    );
  } catch (error) {
    throw explained(path, "read", error);
  }
}

function readMetadata(database: Connection | undefined, path: string): StateMetadata {
  try {
    if (!database || !hasMetadata(database)) return { tombstones: new Map() };
    const tombstones = rows(database, "SELECT address, id FROM tombstones");
    return {
      planKey: rows(database, "SELECT value FROM plan_key")[0]?.[0]?.toString(),
      tombstones: new Map(tombstones.map(([address, id]) => [String(address), String(id)])),
    };
  } catch (error) {
    throw explained(path, "read", error);
  }
}

function hasMetadata(database: Connection): boolean {
  return rows(database, "SELECT 1 FROM sqlite_master WHERE name = 'tombstones'").length > 0;
}

/** These tables are optional in format 1, and a release that does not know them leaves them alone. */
function addMetadata(database: Connection): void {
  database.exec(`
    BEGIN;
    CREATE TABLE plan_key (value TEXT NOT NULL);
    CREATE TABLE tombstones (address TEXT PRIMARY KEY, id TEXT NOT NULL);
    CREATE TRIGGER prune_tombstones AFTER INSERT ON tombstones BEGIN
      DELETE FROM tombstones WHERE rowid <= NEW.rowid - ${MOST_TOMBSTONES};
    END;
  `);
  database.prepare("INSERT INTO plan_key VALUES (?)").run([newPlanKey()]);
  database.exec("COMMIT");
}

function connect(path: string): Connection {
  if (statSync(path).isDirectory())
    throw new StoreError(`The state ${path} is a folder. Give --state the path of a file.`);
  const database = new Database(resolve(path));
  database.exec("PRAGMA busy_timeout = 5000");
  return database;
}

/** Opens a state for reading, beside any writer. Where there is none, it is empty, and none is made. */
export function readSqliteStore(path: string, options: StackOptions = {}): StateReader {
  try {
    const database = existsSync(path) ? connect(path) : undefined;
    const stackId = database && identify(database, path, options);
    return {
      exists: stackId !== undefined,
      stackId: stackId ?? options.stack,
      seal: database && sealOf(database),
      list: async () => (database && stackId !== undefined ? listRecords(database, path) : []),
      metadata: async () => readMetadata(database, path),
      close: async () => void database?.close(),
    };
  } catch (error) {
    throw explained(path, "read", error);
  }
}

/** Opens a state for writing, making it if need be. It holds the lock until it is closed, or the process dies. */
export function openSqliteStore(path: string, options: StackOptions & WriterOptions): StateWriter {
  let release: (() => void) | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // SQLite gives its journal the mode of the database, so the file must be private before SQLite sees it.
    if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
    const database = connect(path);
    release = acquireLock(realpathSync(path), path);
    const stackId = stackIdForWriting(database, path, options);
    if (!hasMetadata(database)) addMetadata(database);
    // The record of a pending create must survive a power cut, or the created resource would be untracked.
    database.exec("PRAGMA synchronous = FULL");
    // A value that has moved from a manifest into a Secret would otherwise stay in the file's free pages.
    database.exec("PRAGMA secure_delete = ON");
    return new SqliteStore(database, path, stackId, release);
  } catch (error) {
    release?.();
    throw explained(path, "open", error);
  }
}

function stackIdForWriting(database: Connection, path: string, options: StackOptions & WriterOptions): string {
  const { stack, newStackId, renameIfEmpty } = options;
  const found = identify(database, path, renameIfEmpty ? {} : options);
  if (found === undefined) return initialise(database, stack ?? newStackId);
  const isEmpty = (): boolean => !sealOf(database) && rows(database, "SELECT 1 FROM resources LIMIT 1").length === 0;
  const stackId = renameIfEmpty && isEmpty() ? newStackId : found;
  // Even when it changes nothing, this is refused by a file that cannot be written.
  database.prepare("UPDATE stack SET id = ? WHERE id <> ?").run([stackId, stackId]);
  return stackId;
}

function initialise(database: Connection, stackId: string): string {
  // The write-ahead log lets `status` read during an apply.
  database.exec("PRAGMA journal_mode = WAL");
  database.exec(`
    BEGIN;
    PRAGMA application_id = ${APPLICATION_ID};
    PRAGMA user_version = ${FORMAT_VERSION};
    CREATE TABLE stack (id TEXT NOT NULL);
    CREATE TABLE resources (address TEXT PRIMARY KEY, revision INTEGER NOT NULL, record TEXT NOT NULL);
  `);
  database.prepare("INSERT INTO stack VALUES (?)").run([stackId]);
  database.exec("COMMIT");
  return stackId;
}

class SqliteStore implements StateWriter {
  readonly stackId: string;
  readonly seal: Seal | undefined;
  readonly #lost = new AbortController();
  readonly lost = this.#lost.signal;
  readonly #files: StateFiles;
  readonly #database: Connection;
  readonly #path: string;
  readonly #release: () => void;
  readonly #insert: Statement;
  readonly #update: Statement;
  readonly #delete: Statement;
  readonly #addTombstone: Statement;

  constructor(database: Connection, path: string, stackId: string, release: () => void) {
    this.stackId = stackId;
    this.seal = sealOf(database);
    this.#database = database;
    this.#path = path;
    this.#files = new StateFiles(path, realpathSync(path));
    this.#release = release;
    this.#insert = database.prepare("INSERT OR IGNORE INTO resources (record, address, revision) VALUES (?, ?, 1)");
    this.#update = database.prepare(
      "UPDATE resources SET record = ?, revision = revision + 1 WHERE address = ? AND revision = ?",
    );
    this.#delete = database.prepare("DELETE FROM resources WHERE address = ? AND revision = ?");
    this.#addTombstone = database.prepare("INSERT OR REPLACE INTO tombstones VALUES (?, ?)");
  }

  async list(): Promise<StoredRecord[]> {
    return listRecords(this.#database, this.#path);
  }

  async metadata(): Promise<StateMetadata> {
    return readMetadata(this.#database, this.#path);
  }

  async put(record: ResourceRecord, expected: Revision | undefined): Promise<Revision> {
    const { address } = record;
    if (expected === undefined) this.#change(address, this.#insert, [serializeRecord(record), address]);
    else this.#change(address, this.#update, [serializeRecord(record), address, Number(expected)]);
    return String(Number(expected ?? 0) + 1);
  }

  async remove(address: Address, expected: Revision): Promise<void> {
    this.#change(address, this.#addTombstone, [address, systemRandom.id()]);
    this.#change(address, this.#delete, [address, Number(expected)]);
  }

  async setSeal(seal: Seal | undefined): Promise<void> {
    const database = this.#database;
    this.#write(() => {
      const version = seal ? SEALED_FORMAT_VERSION : FORMAT_VERSION;
      database.exec(`BEGIN; PRAGMA user_version = ${version}; DROP TABLE IF EXISTS seal;`);
      if (seal) {
        database.exec("CREATE TABLE seal (seal TEXT NOT NULL)");
        database.prepare("INSERT INTO seal VALUES (?)").run([JSON.stringify(seal)]);
      }
      database.exec("COMMIT");
    });
  }

  async close(): Promise<void> {
    try {
      // Leaves the whole state in the one file, for whoever copies or caches it.
      this.#database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      this.#database.close();
    } catch (error) {
      if (!this.lost.aborted) throw explained(this.#path, "write to", error);
    } finally {
      this.#release();
    }
  }

  #change(address: Address, statement: Statement, values: (string | number)[]): void {
    this.#write(() => {
      if (statement.run(values).changes !== 1) throw changedByAnother(address, this.#path);
    });
  }

  #write(write: () => void): void {
    this.#checkFiles(false);
    try {
      write();
    } catch (error) {
      throw explained(this.#path, "write to", error);
    } finally {
      this.#checkFiles(true);
    }
  }

  /** Every write to AWS is recorded first, so failing here stops it. */
  #checkFiles(afterOwnWrite: boolean): void {
    const change = this.#files.change(afterOwnWrite);
    if (change !== undefined) this.#lost.abort(stateLost(this.#path, change));
    this.lost.throwIfAborted();
  }
}
