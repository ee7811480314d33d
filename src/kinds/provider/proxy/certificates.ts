import { generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContext } from "node:tls";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { DAY } from "../../../model/clock.ts";
import { cached } from "../../../model/collections.ts";

const ECDSA_WITH_SHA256 = new x509.AlgorithmIdentifier({ algorithm: "1.2.840.10045.4.3.2" });
const COMMON_NAME = "2.5.4.3";
/** Longer than any process lives. The key is only ever in its memory. */
const VALIDITY = 3650 * DAY;

const bufferOf = (bytes: Uint8Array): ArrayBuffer => Uint8Array.from(bytes).buffer;
const newKeys = (): { publicKey: KeyObject; privateKey: KeyObject } =>
  generateKeyPairSync("ec", { namedCurve: "P-256" });

function nameOf(utf8String: string): x509.Name {
  const value = new x509.AttributeValue({ utf8String });
  return new x509.Name([
    new x509.RelativeDistinguishedName([new x509.AttributeTypeAndValue({ type: COMMON_NAME, value })]),
  ]);
}

function extensionOf(extnID: string, value: unknown): x509.Extension {
  return new x509.Extension({ extnID, critical: true, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

/** The authority that one provider process trusts, and nothing else does. */
export class PrivateAuthority {
  /** In PEM. */
  readonly certificate: string;
  readonly #name = "evenkeel loopback proxy";
  readonly #keys = newKeys();
  readonly #hostKeys = newKeys();
  readonly #contexts = new Map<string, SecureContext>();

  constructor() {
    const constraints = extensionOf(
      x509.id_ce_basicConstraints,
      new x509.BasicConstraints({ cA: true, pathLenConstraint: 0 }),
    );
    this.certificate = this.#issue(this.#name, this.#keys.publicKey, constraints);
  }

  contextFor(host: string): SecureContext {
    return cached(this.#contexts, host, () => {
      const names = new x509.SubjectAlternativeName([new x509.GeneralName({ dNSName: host })]);
      const cert = this.#issue("AWS endpoint", this.#hostKeys.publicKey, extensionOf(x509.id_ce_subjectAltName, names));
      return createSecureContext({ cert, key: this.#hostKeys.privateKey.export({ type: "pkcs8", format: "pem" }) });
    });
  }

  #issue(subject: string, publicKey: KeyObject, extension: x509.Extension): string {
    const tbsCertificate = new x509.TBSCertificate({
      version: x509.Version.v3,
      // The first byte keeps it positive.
      serialNumber: bufferOf(Buffer.concat([Buffer.of(1), randomBytes(15)])),
      signature: ECDSA_WITH_SHA256,
      issuer: nameOf(this.#name),
      subject: nameOf(subject),
      validity: new x509.Validity({ notBefore: new Date(Date.now() - DAY), notAfter: new Date(Date.now() + VALIDITY) }),
      subjectPublicKeyInfo: AsnConvert.parse(
        publicKey.export({ type: "spki", format: "der" }),
        x509.SubjectPublicKeyInfo,
      ),
      extensions: new x509.Extensions([extension]),
    });
    const signatureValue = bufferOf(
      sign("sha256", Buffer.from(AsnConvert.serialize(tbsCertificate)), this.#keys.privateKey),
    );
    const certificate = new x509.Certificate({ tbsCertificate, signatureAlgorithm: ECDSA_WITH_SHA256, signatureValue });
    return new X509Certificate(Buffer.from(AsnConvert.serialize(certificate))).toString();
  }
}
