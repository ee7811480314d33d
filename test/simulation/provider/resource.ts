// How the scripted provider creates, reads, updates and deletes one resource, with the calls that the real one would make.
import { SECOND } from "../../../src/model/clock.ts";
import { isKnown } from "../../../src/model/values.ts";
import { SCHEMAS } from "./schemas.ts";
import { createActionOf, fieldsOf, type Type } from "./types.ts";
import { AwsError } from "./world.ts";

export interface Connection {
  /** Throws an `AwsError`. */
  call(action: string, input: object): Promise<Record<string, unknown>>;
  sleep(milliseconds: number): Promise<void>;
}

const POLL = 10 * SECOND;
const MOST_POLLS = 12;

const unless = (code: string) => (error: unknown) => {
  if (!(error instanceof AwsError) || error.message !== code) throw error;
};
const below = (prefix: string, values: object) =>
  Object.entries(values).flatMap(([path, value]) =>
    path.startsWith(prefix) ? [[path.slice(prefix.length), value]] : [],
  );

export class ScriptedResource {
  /** An apply returns this, even with an error. */
  state: Record<string, unknown> | undefined;
  readonly #type: Type;
  readonly #aws: Connection;

  constructor(type: Type, aws: Connection, state?: Record<string, unknown>) {
    this.#type = type;
    this.#aws = aws;
    this.state = state;
  }

  /** What AWS does not return keeps the value that the state had. */
  async read() {
    const { noun, typeName, fingerprint, members, hasTags, createTime } = this.#type;
    const found = await this.#aws.call(`Get${noun}`, { Id: this.state.id }).catch(unless("ResourceNotFound"));
    if (!found) return undefined;
    const tags = Object.fromEntries(below("tags.", found.Values));
    const returned = fieldsOf(this.#type).flatMap(({ key, unreturned }) => (unreturned ? [] : [[key, null]]));
    const all = {
      ...{ ...this.state, ...Object.fromEntries(returned), ...found.Values, id: found.Id },
      ...(fingerprint && { [fingerprint]: found.Fingerprint }),
      ...(members && { [members]: below("members.", found.Values).map(([member]) => member) }),
      ...(hasTags && { tags, tags_all: tags }),
      ...(createTime && { status: found.Status }),
    };
    return Object.fromEntries(Object.keys(SCHEMAS.get(typeName).type.attributes).map((key) => [key, all[key] ?? null]));
  }

  async create(planned) {
    const { fields, generatedSecret, members, createTime } = this.#type;
    const known = Object.fromEntries(Object.entries(planned).filter(([, value]) => value !== null && isKnown(value)));
    const isLater = ([key]) => key === fields.later?.key || key.startsWith("members.");
    const first = Object.entries(this.#pathsIn(known)).filter((entry) => !isLater(entry));
    const made = await this.#aws.call(createActionOf(this.#type), { Values: Object.fromEntries(first) });
    this.state = { ...known, id: made.Id, ...(generatedSecret && { [generatedSecret]: made.Material }) };
    if (createTime) await this.#waitUntilAvailable();
    const { key, values = [] } = fields.later ?? {};
    if (key && (known[key] ?? values[0]) !== values[0]) await this.#modify("Configure", { [key]: known[key] });
    for (const member of known[members] ?? []) await this.#modify("Attach", { [`members.${member}`]: true });
    this.state = await this.#waitUntilAvailable();
  }

  async update(planned) {
    const type = this.#type;
    const [from, to] = [this.#pathsIn(this.state), this.#pathsIn(planned)];
    const changes = Object.keys({ ...from, ...to }).flatMap((path) =>
      (from[path] ?? null) === (to[path] ?? null) ? [] : [[path, to[path] ?? null]],
    );
    const verbOf = ([path, value]) => {
      if (path.startsWith("tags.")) return value === null ? "Untag" : "Tag";
      if (path.startsWith("members.")) return value === null ? "Detach" : "Attach";
      return path === type.fields.later?.key ? "Configure" : "Modify";
    };
    if (type.overwrites) await this.#aws.call(createActionOf(type), { Values: to });
    else
      for (const verb of ["Modify", "Configure", "Detach", "Attach", "Untag", "Tag"]) {
        const own = changes.filter((change) => verbOf(change) === verb);
        const calls = verb.endsWith("ach") ? own.map((change) => [change]) : own.length > 0 ? [own] : [];
        for (const call of calls) await this.#modify(verb, Object.fromEntries(call));
      }
    this.state = planned;
    this.state = await this.read();
  }

  async delete() {
    const send = () => this.#aws.call(`Delete${this.#type.noun}`, { Id: this.state.id });
    // It has a loop of its own for this error.
    for (let polls = 0; polls < MOST_POLLS; polls++) {
      const isDone = await send()
        .catch(unless("ResourceNotFound"))
        .then(() => true, unless("DependencyViolation"));
      if (isDone) {
        this.state = undefined;
        return;
      }
      await this.#aws.sleep(SECOND / 2);
    }
    throw new AwsError("DependencyViolation");
  }

  #modify(verb: string, Values: object) {
    return this.#aws.call(`${verb}${this.#type.noun}`, { Id: this.state.id, Values });
  }

  async #waitUntilAvailable() {
    for (let polls = 0; polls < MOST_POLLS; polls++) {
      const state = await this.read();
      if (state && (!this.#type.createTime || state.status === "available")) return state;
      await this.#aws.sleep(state ? POLL : SECOND);
    }
    throw new AwsError("couldn't find resource");
  }

  /** A state's arguments, by their paths in the world. */
  #pathsIn(state) {
    const { name, parent, constants = {}, members } = this.#type;
    const keys = [name, parent?.key, ...Object.keys(constants), ...fieldsOf(this.#type).map(({ key }) => key)];
    return Object.fromEntries([
      ...keys.flatMap((key) => (key && (state[key] ?? null) !== null ? [[key, state[key]]] : [])),
      ...Object.entries(state.tags ?? {}).map(([key, value]) => [`tags.${key}`, value]),
      ...(state[members] ?? []).map((member) => [`members.${member}`, true]),
    ]);
  }
}
