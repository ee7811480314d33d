import type { Resource } from "../../model/resource.ts";
import { type ConfigWatcher, ObjectSources } from "../objects/config-watcher.ts";
import type { Track } from "../objects/dependents.ts";
import type { Warning } from "../objects/findings.ts";

const NONE: readonly never[] = [];

/** One object as a resource, or why it is none. */
export class Reading {
  readonly resource?: Resource;
  readonly fault?: string;
  readonly warnings: readonly Warning[];
  /** Whatever else is read through this, or through `sources`, is also a reason to read the object again when it changes. */
  readonly track: Track;
  readonly #watcher: ConfigWatcher;
  #sources: ObjectSources | undefined;

  constructor(
    given: Pick<Reading, "resource" | "fault" | "warnings" | "track">,
    watcher: ConfigWatcher,
    sources: ObjectSources,
  ) {
    this.resource = given.resource;
    this.fault = given.fault;
    this.warnings = given.warnings.length > 0 ? given.warnings : NONE;
    this.track = given.track;
    this.#watcher = watcher;
    this.#sources = sources;
  }

  get sources(): ObjectSources {
    this.#sources ??= new ObjectSources(this.#watcher, this.track);
    return this.#sources;
  }

  /** What has been asked for, and has yet to come. */
  get arriving(): readonly Promise<void>[] {
    return this.#sources?.arriving ?? NONE;
  }

  /** Saves memory by dropping the sources, if new ones would give the same answers. */
  compact(): void {
    // A resource that is translated again goes on reading through the same sources.
    const isInUse = this.resource?.bind ?? this.resource?.sensitive;
    if (!isInUse && this.#sources?.isComplete()) this.#sources = undefined;
  }
}
