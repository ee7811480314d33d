// The manifests of a stack, and what must then be true of the service.
import { GROUP } from "./plugin.ts";
import { kindOf, type Scenario, type Settings, type Slot, type Stack } from "./scenario.ts";
import { DEFAULT_SIZE, type Service, type Thing } from "./service.ts";

export const slotAt = (address: string) => /\/([a-z]+)/.exec(address)?.[1] as Slot;
export const entriesOf = (stack: Stack) => Object.entries(stack) as [Slot, Settings][];
export const zoneOf = ({ zone = "a" }: Settings) => zone;

/** The topic whose id the slot takes. */
export function sourceOf(stack: Stack, slot: Slot) {
  const target = slot === "hook" ? stack.hook?.target : undefined;
  return target && stack[target] ? target : undefined;
}

export function manifestsOf(stack: Stack, apis: Scenario["apis"], deletionPolicy = "Delete") {
  const nameOf = (slot: Slot) => (stack[slot]?.renamed && !apis[kindOf(slot)].choosesIds ? `${slot}-renamed` : slot);
  return entriesOf(stack).map(([slot, settings]) => {
    const { size, rules = [], password, protect } = settings;
    const source = sourceOf(stack, slot);
    const annotations = {
      "crossplane.io/external-name": nameOf(slot) === slot ? undefined : slot,
      "evenkeel.dev/protect": protect ? "true" : undefined,
    };
    const forProvider = {
      slot,
      zone: zoneOf(settings),
      size: size || undefined,
      rules: rules.length > 0 ? rules : undefined,
      password: password || undefined,
      target: source && `to \${ref:events.Topic/${nameOf(source)}#id}`,
    };
    const metadata = { name: nameOf(slot), annotations };
    return { apiVersion: `${GROUP}/v1beta1`, kind: kindOf(slot), metadata, spec: { forProvider, deletionPolicy } };
  });
}

/**
 * The fields in which a thing differs from the files. `drifted` has the slots whose size the outsider has set: evenkeel
 * resets an undeclared one only if it was once declared.
 */
export function differencesOf(thing: Thing, stack: Stack, service: Service, drifted: ReadonlySet<Slot>): string[] {
  const settings = stack[thing.slot] ?? {};
  const source = sourceOf(stack, thing.slot);
  const wanted = {
    zone: zoneOf(settings),
    size: settings.size || (drifted.has(thing.slot) ? undefined : DEFAULT_SIZE),
    rules: settings.rules ?? [],
    password: settings.password || undefined,
    target: source && `to ${service.in(source)[0]?.id}`,
  };
  return Object.entries(wanted)
    .filter(([name, value]) => value !== undefined && String(value) !== String(thing.fields[name]))
    .map(([name]) => name);
}
