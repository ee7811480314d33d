// The scripted tofu: its commands, and the points in them at which a fault may strike.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Clock, SECOND } from "../../../src/model/clock.ts";
import type { Child } from "./child.ts";
import {
  formatState,
  outputsOf,
  parseModule,
  parseState,
  planOf,
  refreshed,
  type State,
  TofuError,
} from "./planning.ts";
import type { Thing, World } from "./world.ts";

/** As OpenTofu does, it saves its state at the end of an apply, and otherwise only this often. */
const SAVE_INTERVAL = 20 * SECOND;
const CHANGE_TIME = 50;

export interface Surroundings {
  world: World;
  clock: Clock;
  /** As in a lock. */
  who: string;
  /** It may throw a `TofuError`, take long, or never return. A fault that is for a save is returned. */
  point(name: "start" | "change" | "save"): Promise<string | undefined>;
  /** Told of each act before it takes effect. */
  onAct(act: "create" | "update" | "delete" | "unlock" | "apply nothing", address?: string, thing?: Thing): void;
}

const read = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : undefined);

function needed(file: string) {
  if (!existsSync(file)) throw new TofuError("No such file");
  return readFileSync(file, "utf8");
}

function write(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

export class Tofu {
  wasLockedOut = false;
  readonly #child: Child;
  readonly #at: Surroundings;
  readonly #world: World;
  readonly #name: string;
  readonly #backendRecord: string;
  readonly #stateFile: string;

  constructor(child: Child, surroundings: Surroundings) {
    [this.#child, this.#at, this.#world, this.#name] = [child, surroundings, surroundings.world, child.workspace];
    this.#backendRecord = join(child.env.TF_DATA_DIR, "terraform.tfstate");
    this.#stateFile = join(child.cwd, "terraform.tfstate.d", child.workspace, "terraform.tfstate");
  }

  /** Returns the exit code. */
  async run(): Promise<number> {
    const child = this.#child;
    const [verb, ...rest] = child.args;
    const isJson = verb === "plan" || verb === "apply";
    if (isJson) child.report("version");
    try {
      await this.#at.point("start");
      return (await this.#perform(verb === "state" ? rest[0] : verb, rest.at(-1))) ?? 0;
    } catch (error) {
      if (!(error instanceof TofuError)) throw error;
      // A provider may quote what it was given.
      const detail = error.cause ?? `for ${JSON.stringify(this.#variables)}`;
      if (isJson) child.report("diagnostic", { diagnostic: { severity: "error", summary: error.message, detail } });
      else child.print(`Error: ${error.message} ${detail}`, "stderr");
      return 1;
    }
  }

  async #perform(command: string, last: string) {
    const module = parseModule(read(join(this.#child.cwd, "main.tf")) ?? "");
    if (command === "init") return module.hasBackend ? write(this.#backendRecord, '{"backend":{"type":"pg"}}') : 0;
    if (module.hasBackend !== this.#hasBackend) throw new TofuError("Backend initialization required");
    if (command === "pull") return this.#child.print(this.#stored ?? "");
    if (command === "show") return this.#child.print(needed(last));
    if (command === "push") return this.#locked(async () => this.#push(parseState(needed(last))));
    if (command === "apply") return this.#locked(() => this.#apply(last));
    if (command === "force-unlock") {
      if (this.#world.locks.get(this.#name)?.id !== last) throw new TofuError("Failed to unlock state");
      this.#at.onAct("unlock");
      return void this.#world.locks.delete(this.#name);
    }
    const plan = planOf(module, this.#variables, refreshed(parseState(this.#stored), this.#world));
    write(this.#child.args.find((word) => word.startsWith("-out=")).slice(5), JSON.stringify(plan));
    return plan.private.isEmpty ? 0 : 2;
  }

  get #hasBackend() {
    return existsSync(this.#backendRecord);
  }

  get #stored() {
    return this.#hasBackend ? this.#world.states.get(this.#name) : read(this.#stateFile);
  }

  get #variables() {
    const [, given = ""] = Object.entries(this.#child.env).find(([name]) => name.startsWith("TF_CLI_ARGS_")) ?? [];
    const files = [...given.matchAll(/-var-file=([^']+)/g)].map(([, file]) => read(file));
    return Object.fromEntries(
      [...[given, ...files].join().matchAll(/(size|password) ?= ?"?([\w-]+)/g)].map(([, ...pair]) => pair),
    );
  }

  async #locked(work: () => Promise<void>) {
    const [{ locks }, { who, clock }] = [this.#world, this.#at];
    if (!this.#hasBackend) return work();
    const held = locks.get(this.#name);
    if (held) {
      this.wasLockedOut = true;
      const created = new Date(held.createdAt).toISOString().replace("T", " ").replace("Z", " +0000 UTC");
      const cause = `Lock Info:\n  ID: ${held.id}\n  Who: ${held.who}\n  Created: ${created}\n`;
      throw new TofuError("Error acquiring the state lock", { cause });
    }
    locks.set(this.#name, { id: this.#world.id("lock"), who, createdAt: clock.now(), holder: this.#child });
    return work().finally(() => locks.delete(this.#name));
  }

  #push(state: State) {
    const { lineage, serial, instances } = parseState(this.#stored);
    const isEmpty = Object.keys(instances).length === 0;
    if (!isEmpty && (lineage !== state.lineage || serial > state.serial)) throw new TofuError("Failed to write state");
    this.#world.states.set(this.#name, formatState({ ...state, lineage: lineage ?? this.#world.id("lineage") }));
  }

  async #apply(file: string) {
    const { clock, point } = this.#at;
    const { args } = this.#child;
    const found = parseState(this.#stored);
    const plan = args.includes("-destroy")
      ? planOf({ things: {}, outputs: {} }, {}, args.includes("-refresh=false") ? found : refreshed(found, this.#world))
      : JSON.parse(needed(file));
    const { state, variables, outputs, isEmpty } = plan.private;
    if (state.serial !== found.serial || state.lineage !== found.lineage) throw new TofuError("Saved plan is stale");
    if (isEmpty && !args.includes("-destroy")) this.#at.onAct("apply nothing");
    state.lineage ??= this.#world.id("lineage");
    if (!this.#hasBackend && !existsSync(this.#stateFile)) write(this.#stateFile, "");
    let savedAt = clock.now();
    try {
      for (const { address, change } of plan.resource_changes)
        for (const action of change.actions.filter((one) => one !== "no-op")) {
          await this.#change(state, action, address, change.after);
          if (clock.now() < savedAt + SAVE_INTERVAL) continue;
          savedAt = clock.now();
          this.#save(state);
        }
      state.outputs = outputsOf(outputs, variables, state.instances);
    } finally {
      this.#save(state, await point("save"));
      await this.#child.sleep(0);
    }
    this.#child.report("change_summary", { changes: { operation: "apply" } });
  }

  async #change({ instances }: State, action: "create" | "update" | "delete", address: string, after) {
    const [child, { point, onAct }] = [this.#child, this.#at];
    const hook = { resource: { addr: address }, action };
    child.report("apply_start", { hook, "@message": `${address}: ${action}` });
    child.hasBegun = true;
    await child.sleep(CHANGE_TIME);
    await point("change");
    let thing = action === "create" ? undefined : this.#world.find(instances[address].attributes.id);
    if (action === "update" && !thing) throw new TofuError("Not found");
    if (action === "create" || thing) onAct(action, address, thing);
    if (action === "create")
      thing = Object.assign(this.#world.create(this.#name, address, after), { isUnfinished: true });
    if (action === "update") Object.assign(thing.attributes, { size: after.size, password: after.password });
    if (action === "delete") this.#world.remove(thing);
    else
      instances[address] = { attributes: { ...thing.attributes }, status: action === "create" ? "tainted" : undefined };
    await point("change");
    if (action === "delete") delete instances[address];
    else [instances[address].status, thing.isUnfinished] = [undefined, false];
    child.report("apply_complete", { hook, "@message": `${address}: done` });
  }

  #save(state: State, fault?: string) {
    state.serial++;
    if (!this.#hasBackend) write(this.#stateFile, fault === "torn-save" ? "" : formatState(state));
    else if (!fault) this.#world.states.set(this.#name, formatState(state));
    else if (fault === "refused-save") {
      write(join(this.#child.cwd, "errored.tfstate"), formatState(state));
      throw new TofuError("Failed to persist state to backend");
    }
    if (fault === "torn-save") this.#child.end(null);
  }
}
