// The types that add a member to another resource's list. An exclusive list leaves such a member to its own resource.
import type { Address } from "../../../model/address.ts";
import type { Json, JsonObject } from "../../../model/json.ts";
import type { Neighbour, Neighbours } from "../../../model/links.ts";
import { isKnown } from "../../../model/values.ts";
import { sameScalar } from "../compare/scalars.ts";
import { isKeyed, labelOf, listRuleOf } from "../schema/lists.ts";
import { memberPath } from "../schema/paths.ts";
import type { Shape } from "../schema/shape.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import { fieldOf, isList, isScalar } from "../schema/values.ts";
import { type Found, textIn } from "./overrides.ts";

interface Attachment {
  readonly typeName: string;
  /** Its properties that name the resources which it is attached to. */
  readonly holders: readonly string[];
  readonly holderType: string;
  readonly list: string;
  /** Whether it declares this member. By default, it does if it has the values of the list's keys. */
  declares?(member: Json, state: JsonObject, externalName: string | undefined, list: Shape): boolean;
}

interface AttachmentSpec {
  readonly state: JsonObject;
  readonly initialState?: JsonObject;
}

const MANAGED_POLICY = "AWS::IAM::ManagedPolicy";
/** Stands for a resource whose name is not known yet. */
const ANY = "*";

const ATTACHMENTS: readonly Attachment[] = [
  ...["Role", "User", "Group"].flatMap((noun): Attachment[] => {
    const holderType = `AWS::IAM::${noun}`;
    return [
      { typeName: `${holderType}Policy`, holders: [`${noun}Name`], holderType, list: "Policies" },
      { typeName: MANAGED_POLICY, holders: [`${noun}s`], holderType, list: "ManagedPolicyArns", declares: isPolicyArn },
      {
        typeName: holderType,
        holders: ["ManagedPolicyArns"],
        holderType: MANAGED_POLICY,
        list: `${noun}s`,
        declares: (member, state, externalName) => member === (externalName ?? state[`${noun}Name`]),
      },
    ];
  }),
  ...["SecurityGroupIngress", "SecurityGroupEgress"].map((list) => ({
    typeName: `AWS::EC2::${list}`,
    holders: ["GroupId", "GroupName"],
    holderType: "AWS::EC2::SecurityGroup",
    list,
  })),
  {
    typeName: "AWS::EC2::VolumeAttachment",
    holders: ["InstanceId"],
    holderType: "AWS::EC2::Instance",
    list: "Volumes",
  },
  {
    typeName: "AWS::SNS::Subscription",
    holders: ["TopicArn"],
    holderType: "AWS::SNS::Topic",
    list: "Subscription",
    declares: (member, state, _externalName, list) => hasKeys(member, state, list, ["Protocol", "Endpoint"]),
  },
];

/** IAM ignores the case of a name. */
function keyOf({ holderType, list }: Attachment, holder: string): string {
  return `members/${holderType}/${list}/${isKnown(holder) ? holder.toLowerCase() : ANY}`;
}

/** The link keys of the lists that a resource adds a member to. */
export function listsAddedTo(typeName: string, state: JsonObject): string[] {
  return ATTACHMENTS.filter((attachment) => attachment.typeName === typeName).flatMap((attachment) =>
    attachment.holders
      .flatMap((property) => state[property] ?? [])
      .flatMap((holder) => (typeof holder === "string" ? keyOf(attachment, holder) : [])),
  );
}

/** Until AWS has named it, any policy of the account's own may be this one. */
function isPolicyArn(member: Json, state: JsonObject, externalName: string | undefined): boolean {
  const arn = String(member);
  if (arn === externalName) return true;
  if (arn.includes("::aws:policy/")) return false;
  const name = textIn(state, "ManagedPolicyName");
  if (name === undefined || !isKnown(name)) return externalName === undefined;
  return arn.toLowerCase().endsWith(`/${name.toLowerCase()}`);
}

function hasKeys(member: Json, state: JsonObject, list: Shape, keys = listRuleOf(list).keys ?? []): boolean {
  return keys.every((key) => {
    const [declared, live, shape] = [fieldOf(state, key), fieldOf(member, key), list.items.property(key)];
    if (!isScalar(declared) || shape.is("writeOnly")) return true;
    // A rule for all protocols reads back without its ports.
    if (!isScalar(live)) return key.endsWith("Port");
    return !isKnown(declared) || sameScalar(shape, declared, live);
  });
}

function isDeclaredBy({ spec, externalName }: Neighbour, { declares }: Attachment, member: Json, list: Shape): boolean {
  const { state: enforced, initialState: state = enforced } = spec as AttachmentSpec;
  return declares ? declares(member, state, externalName, list) : hasKeys(member, state, list);
}

/** By path, the members of these lists that the stack's other resources manage, each with that resource. */
export function attachedMembers(
  lists: readonly string[],
  { typeName, root }: TypeSchema,
  { identifier, properties }: Found,
  neighbours: Neighbours,
): Map<string, Address> {
  const attached = new Map<string, Address>();
  const names = [identifier, textIn(properties, "GroupName") ?? identifier, ANY];
  for (const attachment of ATTACHMENTS) {
    const { holderType, list } = attachment;
    const [members, shape] = [properties[list], root.property(list)];
    if (holderType !== typeName || !lists.includes(list) || !isList(members)) continue;
    const others = [...new Set(names)].flatMap((name) => neighbours(keyOf(attachment, name)));
    for (const [at, member] of members.entries()) {
      const manager = others.find((other) => isDeclaredBy(other, attachment, member, shape));
      if (manager)
        attached.set(
          memberPath(list, (isKeyed(shape, []) ? labelOf(member, listRuleOf(shape).keys) : undefined) ?? at),
          manager.address,
        );
    }
  }
  return attached;
}
