import { HOUR } from "../model/clock.ts";
import { AwsError } from "./errors.ts";
import { USER_NAME, userOf } from "./iam/user.ts";
import { partitionOf } from "./names.ts";
import { isPropagating } from "./propagation.ts";
import type { Operation, Service } from "./service.ts";

function checkSessionName(name: string): void {
  if (/^[\w+=,.@-]*$/.test(name)) return;
  throw new AwsError(
    "ValidationError",
    `1 validation error detected: Value '${name}' at 'roleSessionName' failed to satisfy constraint: ` +
      "Member must satisfy regular expression pattern: [\\w+=,.@-]*",
  );
}

/** Any role can be assumed. Its keys name its account, and last an hour. */
const assumeRole: Operation = {
  write: false,
  run: (input, context): object => {
    const session = String(input.RoleSessionName ?? "");
    checkSessionName(session);
    const arn = String(Reflect.get(Object(input), "RoleArn"));
    const [, account, name] = /^arn:[\w-]+:iam::(\d{12}):role\/(?:.*\/)?([\w+=,.@-]+)$/.exec(arn) ?? [];
    if (!account) throw new AwsError("ValidationError", `${arn} is invalid`);
    if (isPropagating(context, arn)) {
      const message = `User: ${userOf(context).Arn} is not authorized to perform: sts:AssumeRole on resource: ${arn}`;
      throw new AwsError("AccessDenied", message, 403);
    }
    const AccessKeyId = `ASIA${account}-${name}`;
    const Expiration = new Date(context.now + HOUR).toISOString();
    return {
      Credentials: { AccessKeyId, SecretAccessKey: USER_NAME, SessionToken: USER_NAME, Expiration },
      AssumedRoleUser: {
        Arn: `arn:${partitionOf(context.region)}:sts::${account}:assumed-role/${name}/${session}`,
        AssumedRoleId: `AROASANDB${account}:${session}`,
      },
    };
  },
};

export const sts: Service = {
  AssumeRole: assumeRole,
  AssumeRoleWithWebIdentity: assumeRole,
  GetCallerIdentity: { write: false, run: (_, context): object => ({ ...userOf(context), Account: context.account }) },
};

export const iam: Service = {
  GetUser: {
    write: false,
    run: (_, context): object => ({
      User: { ...userOf(context), UserName: USER_NAME, Path: "/", CreateDate: new Date(0).toISOString() },
    }),
  },
};
