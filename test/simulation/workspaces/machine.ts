// A machine on the virtual clock, with a folder of its own on disk. Each process that it starts is the scripted tofu.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import type { WorkspaceHost } from "../../../src/kinds/workspace/host.ts";
import type { Machine } from "../../../src/kinds/workspace/machine.ts";
import { type Clock, SECOND } from "../../../src/model/clock.ts";
import { digestOf } from "../../../src/model/json.ts";
import { StateVersionFiles } from "../../../src/stack/state-versions.ts";
import type { EvenkeelProcess } from "../evenkeel-process.ts";
import { Child } from "./child.ts";

const USER = userInfo().username;
const DEADLINE = 40 * SECOND;

export class ScriptedMachine {
  readonly name: string;
  /** As in a lock. */
  readonly who: string;
  children: Child[] = [];
  readonly #root: string;
  readonly #clock: Clock;
  readonly #sharedState: boolean;

  constructor(name: string, parent: string, clock: Clock, sharedState: boolean) {
    [this.name, this.who, this.#root] = [name, `${USER}@${name}`, join(parent, name)];
    [this.#clock, this.#sharedState] = [clock, sharedState];
    mkdirSync(this.#root);
    // evenkeel looks for a program, which is never run.
    symlinkSync(process.execPath, join(this.#root, "tofu"));
  }

  async idle() {
    await Promise.all(this.children.map(({ ended }) => ended));
  }

  /** A plan works in a folder that is its alone. */
  hostFor(evenkeel: EvenkeelProcess, writing: boolean, start: (child: Child) => void): Omit<WorkspaceHost, "secret"> {
    const folder = join(this.#root, writing ? "workspaces" : "plan");
    if (!writing) rmSync(folder, { recursive: true, force: true });
    const serials = this.#sharedState ? undefined : join(this.#root, "serials");
    return {
      ...{ binary: join(this.#root, "tofu"), concurrency: 4, timeout: DEADLINE, environment: {}, sandboxed: false },
      folder: () => folder,
      signal: evenkeel.stop.signal,
      machine: this.#seenBy(evenkeel, start),
      versions: new StateVersionFiles(join(this.#root, "cache"), serials, writing),
      keep: async () => "nowhere",
      dropKept: async (where) => rmSync(where, { force: true }),
    };
  }

  loseFolder() {
    rmSync(join(this.#root, "workspaces"), { recursive: true, force: true });
  }

  /** The names of the Workspaces' files that have this text. */
  filesWith(text: string) {
    const folder = join(this.#root, "workspaces");
    return (existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [])
      .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text))
      .map(({ parentPath, name }) => join(parentPath, name).slice(folder.length + 1));
  }

  #seenBy(evenkeel: EvenkeelProcess, start: (child: Child) => void): Machine {
    const now = () => this.#clock.now();
    return {
      ...{ hostname: () => this.name, now, uptime: now },
      every: (milliseconds, tick) => {
        const repeat = () => {
          cancel = evenkeel.clock.setTimer(milliseconds, repeat);
          tick();
        };
        let cancel = evenkeel.clock.setTimer(milliseconds, repeat);
        return () => cancel();
      },
      spawn: (_program, args, options) => {
        const child = new Child(evenkeel, this.#clock, args, options);
        this.children = [...this.children.filter(({ hasEnded }) => !hasEnded), child];
        queueMicrotask(() => (evenkeel.isOver ? child.end(null) : start(child)));
        return child;
      },
      killGroup: (child) => child.end(null),
      commandLines: () => this.children.flatMap(({ hasEnded, args }) => (hasEnded ? [] : `tofu ${args.join(" ")}`)),
      // scrypt would take longer than all the rest.
      slowHash: (text, salt) => digestOf([text, salt]),
    };
  }
}
