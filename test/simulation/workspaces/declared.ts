// What a Workspace's settings come to: its manifests, and the things that should then exist.
import type { Settings, Stack } from "./scenario.ts";

/** Every secret begins with this. */
export const SECRET = "hunter2";

export const addressOf = (slot: string) => `tf.Workspace/${slot}`;
export const passwordOf = (number: number) => `${SECRET}-${number === 1 ? "first" : "second"}`;
export const varFileOf = (number: number) => `password = "${passwordOf(number)}"\n`;

/** By address. Only the first thing takes the variables. */
export function thingsOf({ a = "x", b = "x", c = "", size = 1, password }: Settings) {
  const things = {
    "thing.a": { zone: a, size: String(size), password: password ? passwordOf(password) : null },
    "thing.b": { zone: b, size: null, password: null },
    "thing.c": { zone: c, size: null, password: null },
  };
  return Object.fromEntries(Object.entries(things).filter(([, { zone }]) => zone));
}

const block = (header: string, ...lines: unknown[]) => `${header} {\n  ${lines.filter(Boolean).join("\n  ")}\n}`;

function moduleOf(settings: Settings) {
  const things = thingsOf(settings);
  const resources = Object.entries(things).map(([address, { zone, size, password }]) =>
    block(
      `resource "thing" "${address.at(-1)}"`,
      `zone = "${zone}"`,
      size && "size = var.size",
      password && "password = var.password",
    ),
  );
  const blocks = [
    settings.backend && block("terraform", 'backend "pg" {}'),
    'variable "size" {}',
    settings.password && 'variable "password" {}',
    ...resources,
    things["thing.a"] && block('output "id"', "value = thing.a.id"),
    things["thing.b"] && block('output "token"', "value = thing.b.token", "sensitive = true"),
    // It is not marked as sensitive.
    settings.password && block('output "login"', "value = var.password"),
    settings.broken && "broken",
  ];
  return blocks.filter(Boolean).join("\n");
}

export const manifestsIn = (stack: Stack) =>
  Object.entries(stack).flatMap(([name, settings]) => {
    const { size = 1, password, slow } = settings;
    const secretKeyRef = { namespace: "shop", name, key: "vars" };
    const forProvider = {
      ...{ source: "Inline", module: moduleOf(settings), vars: [{ key: "size", value: String(size) }] },
      varFiles: password ? [{ source: "SecretKey", secretKeyRef }] : undefined,
      retryAfter: slow ? "2h" : undefined,
    };
    const workspace = {
      apiVersion: "tf.evenkeel.dev/v1beta1",
      kind: "Workspace",
      metadata: { name },
      spec: { forProvider },
    };
    if (!password) return [workspace];
    const metadata = { name, namespace: "shop" };
    return [workspace, { apiVersion: "v1", kind: "Secret", metadata, stringData: { vars: varFileOf(password) } }];
  });
