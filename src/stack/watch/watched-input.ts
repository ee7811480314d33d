import { InvalidInput } from "../../manifests/diagnostic.ts";
import { sameJson } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import { type Input, type InputLog, readResources } from "../input/read.ts";
import { stampOfSources } from "../input/sources.ts";
import { PROJECT_FILE_NAME } from "../project/schema.ts";
import type { Settings } from "../settings.ts";

export interface WatchedInputLog extends InputLog {
  /** Says what was taken from the project file. */
  projectFile?(message: string): void;
}

/** A set of manifests, and the settings that the project file gave when it was read. */
export type Snapshot = Input & { readonly settings: Settings };

/** The manifests and the project file of a watch. */
export class WatchedInput {
  readonly #log: WatchedInputLog;
  /** By the last valid project file, even if the manifests were then refused: its excludes say which files can mend them. */
  #settings: Settings;
  #readStamp = "";

  constructor(settings: Settings, log: WatchedInputLog) {
    this.#settings = settings;
    this.#log = log;
  }

  /** The stamp at the last read, whether or not that succeeded. */
  get readStamp(): string {
    return this.#readStamp;
  }

  /** Changes when the input may have. */
  stamp(): string {
    return stampOfSources(this.#settings);
  }

  async read(signal: AbortSignal): Promise<Snapshot> {
    const { exclude } = this.#settings;
    this.#readStamp = this.stamp();
    const settings = this.#withProjectFile();
    this.#settings = settings;
    if (!sameJson(exclude, settings.exclude)) this.#readStamp = this.stamp();
    if (settings.project?.file) this.#log.projectFile?.(settings.project.file.use);
    return { ...(await readResources(settings, this.#log, signal)), settings };
  }

  #withProjectFile(): Settings {
    const before = this.#settings;
    try {
      const next = { ...before, ...before.project?.reread() };
      if (next.state === before.state && next.stack === before.stack) return next;
    } catch (error) {
      if (error instanceof InvalidInput) for (const found of error.diagnostics) this.#log.diagnostic(found);
      throw error;
    }
    throw new UserError(`${PROJECT_FILE_NAME} now gives another state or stack. Restart watch to use it.`);
  }
}
