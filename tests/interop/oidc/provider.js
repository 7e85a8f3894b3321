// An OpenID provider on a free loopback port. Each line on stdin gives reigner's public address. The provider then starts
// afresh with a new signing key, and prints its own address. Any password is right.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

import Provider from "oidc-provider";

const GROUPS = { ann: ["hr", "admins"] };

/** A program with a token of its own. Its name says which kind. */
const program = (client_id) => ({
  client_id,
  client_secret: "secret",
  grant_types: ["client_credentials"],
  response_types: [],
  redirect_uris: [],
});

function configuration(publicUrl) {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  return {
    jwks: { keys: [{ ...key, kid: randomUUID() }] },
    cookies: { keys: ["test"] },
    pkce: { required: () => true },
    clients: [
      {
        client_id: "reigner",
        client_secret: "s3cret +/=",
        redirect_uris: [`${publicUrl}/auth/callback`],
        post_logout_redirect_uris: [`${publicUrl}/`],
      },
      ...["jwt", "jwt-brief", "opaque", "opaque-anonymous"].map(program),
    ],
    claims: { openid: ["sub"], email: ["email"], groups: ["groups"] },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: GROUPS[sub] }),
    }),
    extraTokenClaims: (_, { accountId, clientId }) => ({
      groups: GROUPS[accountId] ?? "programs",
      ...(clientId === "opaque" && { sub: clientId }),
    }),
    ttl: { ClientCredentials: (_, token) => (token.clientId === "jwt-brief" ? 1 : 600) },
    features: {
      clientCredentials: { enabled: true },
      introspection: { enabled: true },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience, client) => ({
          scope: "groups",
          audience,
          accessTokenFormat: (client.clientName ?? client.clientId).startsWith("opaque") ? "opaque" : "jwt",
        }),
      },
    },
  };
}

console.info = console.error;
let handle;
const server = createServer((request, response) => {
  // Its own pages would otherwise fetch a font from the internet.
  response.setHeader("Content-Security-Policy", "style-src 'unsafe-inline'");
  handle(request, response);
}).listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

for await (const publicUrl of createInterface({ input: process.stdin })) {
  handle = new Provider(issuer, configuration(publicUrl)).callback();
  console.log(issuer);
}
process.exit();
