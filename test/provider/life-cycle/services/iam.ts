import { members } from "../../support/outsider.ts";
import { object } from "../../support/rig.ts";
import { policyOf, role, TRUST } from "../../support/samples.ts";
import { ACCOUNT, named, valueAt } from "../reads.ts";
import type { Context, Sample } from "../samples.ts";

const tags = { team: "a" };
const allowing = (Action: string) => policyOf({ Action, Resource: "*" });
const policyArn = (name: string) => `arn:aws:iam::${ACCOUNT}:policy/${name}`;
const policy = (name: string) => object("iam.Policy", name, { policy: allowing("s3:GetObject") });
const user = (name: string) => object("iam.User", name, {});
const group = (name: string) => object("iam.Group", name, {});
const iam = ({ outsider }: Context, action: string, parameters?: Record<string, string>) =>
  outsider.query("iam", action, parameters);

function attachment(holder: "Role" | "User" | "Group", make: (name: string) => ReturnType<typeof object>): Sample {
  return {
    kind: `iam.${holder}PolicyAttachment`,
    needs: ({ name }) => [make(name), policy(name)],
    fields: ({ name }) => ({ [`${holder.toLowerCase()}Ref`]: { name }, policyArnRef: { name } }),
    read: async (c) =>
      members((await iam(c, `ListAttached${holder}Policies`, { [`${holder}Name`]: c.name })).AttachedPolicies),
    tamper: (c) => iam(c, `Detach${holder}Policy`, { [`${holder}Name`]: c.name, PolicyArn: policyArn(c.name) }),
  };
}

const membership = {
  needs: ({ name }) => [user(name), group(name)],
  read: async (c) => named(members((await iam(c, "GetGroup", { GroupName: c.name })).Users), "UserName", c.name),
  tamper: (c) => iam(c, "RemoveUserFromGroup", { GroupName: c.name, UserName: c.name }),
} satisfies Partial<Sample>;

export const samples: Sample[] = [
  {
    kind: "iam.Role",
    fields: () => ({ assumeRolePolicy: TRUST, description: "ours", tags }),
    read: (c) => valueAt(iam(c, "GetRole", { RoleName: c.name }), "Role.Description"),
    change: () => ({ description: "theirs" }),
    tamper: (c) => iam(c, "UpdateRoleDescription", { RoleName: c.name, Description: "theirs" }),
    kills: true,
    quick: true,
  },
  {
    kind: "iam.Policy",
    fields: () => ({ policy: allowing("s3:GetObject"), tags }),
    read: async (c) => {
      const PolicyArn = policyArn(c.name);
      const [VersionId] = await valueAt(iam(c, "GetPolicy", { PolicyArn }), "Policy.DefaultVersionId");
      if (!VersionId) return [];
      const { PolicyVersion } = await iam(c, "GetPolicyVersion", { PolicyArn, VersionId: String(VersionId) });
      return [JSON.parse(decodeURIComponent(PolicyVersion.Document))];
    },
    change: () => ({ policy: allowing("s3:*") }),
    tamper: (c) =>
      iam(c, "CreatePolicyVersion", {
        PolicyArn: policyArn(c.name),
        PolicyDocument: allowing("s3:*"),
        SetAsDefault: "true",
      }),
    kills: true,
  },
  {
    kind: "iam.RolePolicy",
    needs: ({ name }) => [role(name)],
    fields: ({ name }) => ({ roleRef: { name }, policy: allowing("s3:GetObject") }),
    read: (c) => valueAt(iam(c, "GetRolePolicy", { RoleName: c.name, PolicyName: c.name }), "PolicyDocument"),
    change: () => ({ policy: allowing("s3:*") }),
    tamper: (c) => iam(c, "PutRolePolicy", { RoleName: c.name, PolicyName: c.name, PolicyDocument: allowing("s3:*") }),
    kills: true,
    quick: true,
  },
  { ...attachment("Role", role), kills: true, quick: true },
  attachment("User", user),
  { ...attachment("Group", group), idIsInvented: true },
  {
    kind: "iam.User",
    fields: () => ({ path: "/ours/", tags }),
    read: (c) =>
      valueAt(iam(c, "GetUser", { UserName: c.name }), "User.Tags").then((found) =>
        found.map((list) => named(members(list as object), "Key", "team", "Value")),
      ),
    // moto loses a user's tags when its path changes.
    change: () => ({ tags: { team: "b" } }),
    tamper: (c) => iam(c, "TagUser", { UserName: c.name, "Tags.member.1.Key": "team", "Tags.member.1.Value": "b" }),
    kills: true,
  },
  {
    kind: "iam.Group",
    fields: () => ({ path: "/ours/" }),
    read: (c) => valueAt(iam(c, "GetGroup", { GroupName: c.name }), "Group.Path"),
    // moto changes a group's path only together with its name.
    tamper: (c) => iam(c, "DeleteGroup", { GroupName: c.name }),
  },
  {
    kind: "iam.GroupMembership",
    ...membership,
    fields: ({ name }) => ({ name, groupRef: { name }, userRefs: [{ name }] }),
    resets: "users",
  },
  {
    kind: "iam.UserGroupMembership",
    ...membership,
    fields: ({ name }) => ({ userRef: { name }, groupRefs: [{ name }] }),
    resets: "groups",
    idIsInvented: true,
  },
  {
    kind: "iam.InstanceProfile",
    needs: ({ name }) => [role(name), role(`${name}-other`)],
    fields: ({ name }) => ({ roleRef: { name }, tags }),
    read: (c) =>
      valueAt(iam(c, "GetInstanceProfile", { InstanceProfileName: c.name }), "InstanceProfile").then((found) =>
        found.map((profile) => named(members((profile as { Roles: object }).Roles), "RoleName", c.name)),
      ),
    change: ({ name }) => ({ role: `${name}-other`, roleRef: undefined }),
    kills: true,
  },
  {
    kind: "iam.OpenIDConnectProvider",
    fields: ({ name }) => ({
      url: `https://${name}.example.com`,
      clientIdList: ["sts.amazonaws.com"],
      thumbprintList: ["a".repeat(40)],
      tags,
    }),
    read: (c) =>
      valueAt(
        iam(c, "GetOpenIDConnectProvider", {
          OpenIDConnectProviderArn: `arn:aws:iam::${ACCOUNT}:oidc-provider/${c.name}.example.com`,
        }),
        "ThumbprintList",
      ),
    change: () => ({ thumbprintList: ["b".repeat(40)] }),
  },
  {
    kind: "iam.AccessKey",
    needs: ({ name }) => [user(name)],
    fields: ({ name }) => ({ userRef: { name }, status: "Inactive" }),
    read: async (c) =>
      members((await iam(c, "ListAccessKeys", { UserName: c.name })).AccessKeyMetadata).map(({ Status }) => Status),
    change: () => ({ status: "Active" }),
    tamper: (c, AccessKeyId) => iam(c, "UpdateAccessKey", { UserName: c.name, AccessKeyId, Status: "Active" }),
    idFromAws: true,
    kills: true,
  },
  {
    kind: "iam.UserLoginProfile",
    needs: ({ name }) => [user(name)],
    fields: ({ name }) => ({ userRef: { name } }),
    read: (c) => valueAt(iam(c, "GetLoginProfile", { UserName: c.name }), "LoginProfile.UserName"),
    tamper: (c) => iam(c, "DeleteLoginProfile", { UserName: c.name }),
  },
  {
    kind: "iam.AccountAlias",
    fields: () => ({}),
    read: async (c) => members((await iam(c, "ListAccountAliases")).AccountAliases),
    tamper: (c) => iam(c, "DeleteAccountAlias", { AccountAlias: c.name }),
  },
  // SAMLProvider is left out: moto lacks TagSAMLProvider, which adoption needs.
];
