/** One request, as the sandbox received it. */
export interface Call {
  at: number;
  account: string;
  region: string;
  /** The signing name, such as "dynamodb". */
  service: string;
  action: string;
  write: boolean;
  input: Record<string, unknown>;
  /** Present when the call was refused or never arrived. A call whose reply was lost has none: it took effect. */
  error?: { code: string; message: string; reason?: string };
  accessKeyId: string;
}
