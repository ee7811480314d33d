// Someone else, who works in the same account.
import { nameOf, type Stack, valuesOf } from "./declared.ts";
import type { Act } from "./scenario.ts";
import { createActionOf, TYPES } from "./types.ts";
import { AwsError, type World } from "./world.ts";

/** Whether the act changed anything. */
export function meddle(world: World, stack: Stack, { slot, act }: Act): boolean {
  const type = TYPES[slot];
  const { fields, hasTags, members, parent } = type;
  const resource = world.of(slot).at(-1);
  const write = (action: string, Values?: object, Id = resource?.id) =>
    Boolean(world.write("outsider", slot, action, { Id, Values }));
  try {
    if (act === "take") {
      const values = valuesOf(slot, { name: stack[slot]?.name });
      const within = parent && { [parent.key]: nameOf(parent.slot, stack[parent.slot]) };
      return type.name !== undefined && !resource && write(createActionOf(type), { ...values, ...within });
    }
    if (!resource) return false;
    if (act === "delete") return write("Delete");
    if (act === "edit")
      return write("Modify", {
        ...(fields.theirs && { [fields.theirs.key]: fields.theirs.values[1] }),
        ...(hasTags && { "tags.theirs": "1" }),
        ...(members && { "members.theirs": true }),
      });
    const drifting = [fields.plain, fields.later].filter((field) => field && !field.unreturned);
    return write("Modify", {
      ...Object.fromEntries(
        drifting.map(({ key, values }) => [key, values.findLast((one) => one !== resource.values[key])]),
      ),
      ...(hasTags && { "tags.a": "theirs" }),
      ...(members && { "members.a": null }),
    });
  } catch (error) {
    if (error instanceof AwsError) return false;
    throw error;
  }
}
