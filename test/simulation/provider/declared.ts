// What the slots' settings come to: the manifests, and the values that AWS should then have.
import { TYPES } from "./types.ts";

export const REGION = "eu-west-1";

export interface Settings {
  name?: string;
  tags?: Record<string, string>;
  members?: string[];
  [role: string]: unknown;
}
export type Stack = Record<string, Settings>;

export const addressOf = (slot: string) => `${TYPES[slot].kind}/${slot}`;
export const slotAt = (address: string) => address.replace(/.*\/|~.*/g, "");
export const nameOf = (slot: string, settings?: Settings) => `${slot}-${settings?.name ?? "one"}`;

/** A manifest that refers to another cannot be without it. */
export const withoutDangling = (stack: Stack): Stack =>
  Object.fromEntries(Object.entries(stack).filter(([slot]) => !TYPES[slot].parent || stack[TYPES[slot].parent.slot]));

/** The declared values by their paths in the world, such as `path`, `tags.a` and `members.b`. A parent is left out. */
export function valuesOf(slot: string, settings: Settings): Record<string, unknown> {
  const { name, fields, constants } = TYPES[slot];
  const values = Object.entries(fields).flatMap(([role, { key, values, required }]) =>
    settings[role] || required ? [[key, values[Number(settings[role] ?? 0)]]] : [],
  );
  return Object.fromEntries([
    ...Object.entries(constants ?? {}),
    ...(name ? [[name, nameOf(slot, settings)]] : []),
    ...values,
    ...Object.entries(settings.tags ?? {}).map(([key, value]) => [`tags.${key}`, value]),
    ...(settings.members ?? []).map((member) => [`members.${member}`, true]),
  ]);
}

const camelCase = (key: string) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function manifestsOf(slot: string, settings: Settings, orphans: boolean) {
  const { kind, name, isRenamable, parent, members, fields } = TYPES[slot];
  const [[service, bare], values] = [kind.split("."), valuesOf(slot, settings)];
  const externalName = name && !isRenamable ? values[name] : undefined;
  const secret = fields.secret?.key;
  const plain = Object.entries(values).filter(
    ([key]) => !key.includes(".") && key !== secret && (key !== name || isRenamable),
  );
  const forProvider = {
    ...Object.fromEntries(plain.map(([key, value]) => [camelCase(key), value])),
    ...(service !== "iam" && { region: REGION }),
    ...(parent && { [parent.ref]: { name: parent.slot } }),
    ...(secret && { [`${secret}SecretRef`]: { namespace: "shop", name: slot, key: secret } }),
    ...(members && settings.members && { [camelCase(members)]: settings.members }),
    tags: settings.tags,
  };
  const manifest = {
    apiVersion: `${service}.aws.upbound.io/v1beta1`,
    kind: bare,
    metadata: { name: slot, annotations: externalName && { "crossplane.io/external-name": externalName } },
    spec: { forProvider, deletionPolicy: orphans ? "Orphan" : undefined },
  };
  if (!secret) return [manifest];
  const metadata = { name: slot, namespace: "shop" };
  return [manifest, { apiVersion: "v1", kind: "Secret", metadata, stringData: { [secret]: values[secret] } }];
}

export const manifestsIn = (stack: Stack, orphans = false) =>
  Object.entries(stack).flatMap(([slot, settings]) => manifestsOf(slot, settings, orphans));
