// How the scripted tofu reads a module, and plans. It knows only the HCL that `declared.ts` writes.
import type { World } from "./world.ts";

export class TofuError extends Error {}

export interface State {
  lineage?: string;
  serial: number;
  /** By address. */
  instances: Record<string, { attributes: Record<string, string | null>; status?: "tainted" }>;
  outputs: Record<string, { value: unknown; sensitive?: boolean }>;
}

type Body = Record<string, string>;

export function parseModule(text: string) {
  if (/^broken$/m.test(text)) throw new TofuError("Argument or block definition required");
  const blocks = (header: RegExp, prefix = ""): Record<string, Body> =>
    Object.fromEntries(
      [...text.matchAll(new RegExp(`${header.source} "(\\w+)" \\{([^}]*)\\}`, "g"))].map(([, name, body]) => [
        prefix + name,
        Object.fromEntries([...body.matchAll(/(\w+) = (.*)/g)].map(([, key, expression]) => [key, expression])),
      ]),
    );
  return {
    hasBackend: text.includes("backend"),
    things: blocks(/resource "thing"/, "thing."),
    outputs: blocks(/output/),
  };
}

export function parseState(text: string | undefined): State {
  const { lineage, serial = 0, resources = [], outputs = {} } = JSON.parse(text || "{}");
  const instances = Object.fromEntries(resources.map(({ name, instances: [one] }) => [`thing.${name}`, one]));
  return { lineage, serial, instances, outputs };
}

export function formatState({ lineage, serial, instances, outputs }: State) {
  const resources = Object.entries(instances).map(([address, one]) => ({
    ...{ mode: "managed", type: "thing", name: address.at(-1) },
    instances: [one],
  }));
  return JSON.stringify({ version: 4, serial, lineage, outputs, resources });
}

/** Undefined while it is not known. */
function evaluate(expression: string | undefined, variables: Body, instances: State["instances"]) {
  if (expression === undefined) return null;
  if (expression.startsWith('"')) return JSON.parse(expression);
  const [first, name, attribute] = expression.split(".");
  return first === "var" ? variables[name] : instances[`thing.${name}`]?.attributes[attribute];
}

export function outputsOf(outputs: Record<string, Body>, variables: Body, instances: State["instances"]) {
  const all = Object.entries(outputs).map(([name, { value, sensitive }]) => [
    name,
    { value: evaluate(value, variables, instances), sensitive: sensitive ? true : undefined },
  ]);
  return Object.fromEntries(all.filter(([, { value }]) => value !== undefined));
}

export function refreshed(state: State, world: World): State {
  const instances = Object.entries(state.instances).flatMap(([address, instance]) => {
    const thing = world.find(instance.attributes.id);
    return thing ? [[address, { ...instance, attributes: { ...thing.attributes } }]] : [];
  });
  return { ...state, instances: Object.fromEntries(instances) };
}

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

function changeOf(instance: State["instances"][string] | undefined, wanted: Body | undefined) {
  const before = instance?.attributes ?? null;
  const marks = {
    before_sensitive: before ? { token: true } : false,
    after_sensitive: wanted ? { token: true } : false,
  };
  if (!wanted) return { ...marks, actions: ["delete"], before, after: null };
  const made = { ...marks, before, after: wanted, after_unknown: { id: true, token: true } };
  if (!before) return { ...made, actions: ["create"] };
  if (instance.status || before.zone !== wanted.zone) return { ...made, actions: ["delete", "create"] };
  const after = { ...before, ...wanted };
  return { ...marks, actions: [same(before, after) ? "no-op" : "update"], before, after, after_unknown: {} };
}

/** As `show -json` prints it, with the state that it starts from and the module's outputs. */
export function planOf(module: Omit<ReturnType<typeof parseModule>, "hasBackend">, variables: Body, state: State) {
  const wantedOf = (body: Body | undefined) =>
    body && Object.fromEntries(["zone", "size", "password"].map((key) => [key, evaluate(body[key], variables, {})]));
  const changes = Object.keys({ ...state.instances, ...module.things }).map((address) => ({
    ...{ address, mode: "managed" },
    change: changeOf(state.instances[address], wantedOf(module.things[address])),
  }));
  const planned = Object.fromEntries(
    changes.map(({ address, change }) => [address, { attributes: change.after ?? {} }]),
  );
  const outputs = outputsOf(module.outputs, variables, planned);
  const outputChanges = Object.keys({ ...state.outputs, ...module.outputs }).map((name) => {
    const [before, after, isDeclared] = [state.outputs[name]?.value, outputs[name]?.value, name in module.outputs];
    const action = before === undefined ? "create" : !isDeclared ? "delete" : before === after ? "no-op" : "update";
    const sensitive = Boolean(state.outputs[name]?.sensitive ?? module.outputs[name]?.sensitive);
    const marks = { before_sensitive: sensitive, after_sensitive: sensitive };
    return [name, { ...marks, actions: [action], before, after, after_unknown: isDeclared && after === undefined }];
  });
  const tainted = Object.entries(state.instances).map(([address, { status }]) => ({
    address,
    tainted: Boolean(status),
  }));
  const all = [...changes.map(({ change }) => change), ...outputChanges.map(([, change]) => change)];
  return {
    resource_changes: changes,
    output_changes: Object.fromEntries(outputChanges),
    variables: Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, { value }])),
    prior_state: { values: { root_module: { resources: tainted } } },
    private: { state, variables, outputs: module.outputs, isEmpty: all.every(({ actions }) => actions[0] === "no-op") },
  };
}
