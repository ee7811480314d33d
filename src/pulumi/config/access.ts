// The provider's settings, as evenkeel's own way to AWS.

import type { Access } from "../../aws/access.ts";
import type { AccountsOptions } from "../../aws/accounts.ts";
import { type Aws, STS } from "../../aws/aws.ts";
import { UserError } from "../../model/user-error.ts";
import type { Settings } from "./settings.ts";

export interface Connection {
  readonly options: Omit<AccountsOptions, "clock">;
  readonly access: Access;
}

/** For `new Accounts({ clock, ...options }, () => access)`. Only `of(name)`, with some name, assumes the role. */
export function connectionOf(settings: Settings): Connection {
  const { roleArn: arn, tags, ...session } = settings.assumeRole ?? {};
  const sessionTags = tags && Object.entries(tags).map(([key, value]) => ({ key, value }));
  return {
    options: {
      profile: settings.profile,
      credentialsFile: settings.sharedCredentialsFile,
      credentials: settings.keys && { ...settings.keys },
      endpointUrl: settings.fallbackEndpoint,
      serviceEndpoints: settings.endpoints,
      homeRegion: settings.region,
    },
    access: {
      name: "the aws-native provider",
      // With "profile", a role that cannot be assumed would be skipped.
      identity: { from: "sdk" },
      roles: arn === undefined ? [] : [{ arn, tags: sessionTags, ...session }],
    },
  };
}

/** For Configure. The lists of accounts hold even with `skipCredentialsValidation`, which the SDKs set by default. */
export async function verifyAccount(settings: Settings, aws: Aws): Promise<void> {
  const { allowedAccountIds: allowed, forbiddenAccountIds: forbidden = [] } = settings;
  if (settings.skipCredentialsValidation && !allowed?.length && forbidden.length === 0) return;
  const { account = "" } = await aws.locate(STS, settings.region);
  const whose = `The credentials are for the account ${account}`;
  if (forbidden.includes(account)) throw new UserError(`${whose}, which aws-native:forbiddenAccountIds lists.`);
  if (allowed?.length && !allowed.includes(account)) {
    throw new UserError(`${whose}, which aws-native:allowedAccountIds does not list.`);
  }
}
