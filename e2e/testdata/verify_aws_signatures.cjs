// Signs each request on standard input again with AWS's signer for JavaScript, and prints "valid" or "invalid" for it.
// The argument is a package that depends on that signer.
const { createRequire } = require("node:module");
const { createHash, createHmac } = require("node:crypto");
const { readFileSync } = require("node:fs");

const { SignatureV4 } = createRequire(`${process.argv[2]}/package.json`)("@smithy/signature-v4");

function Sha256(key) {
  const hash = key ? createHmac("sha256", key) : createHash("sha256");
  this.update = (data) => hash.update(data);
  this.digest = async () => hash.digest();
}

async function isValid({ path, headers, body, secret }) {
  const parts = /Credential=(\w+)\/\d+\/([\w-]+)\/bedrock\/aws4_request, SignedHeaders=([^,]+)/.exec(headers.authorization);
  const [, accessKeyId, region, names] = parts;
  const credentials = { accessKeyId, secretAccessKey: secret, sessionToken: headers["x-amz-security-token"] };
  const signer = new SignatureV4({ service: "bedrock", region, credentials, sha256: Sha256, applyChecksum: false });
  const signedHeaders = Object.fromEntries(names.split(";").map((name) => [name, headers[name]]));
  const signingDate = new Date(headers["x-amz-date"].replace(/(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
  const signed = await signer.sign({ method: "POST", path, query: {}, headers: signedHeaders, body }, { signingDate });
  return signed.headers.authorization === headers.authorization;
}

async function main() {
  for (const request of JSON.parse(readFileSync(0, "utf8"))) {
    console.log((await isValid(request)) ? "valid" : "invalid");
  }
}

main();
