import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/tables.css";
import "./styles/events.css";
import "./styles/charts.css";
import "./styles/shaping.css";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queries.ts";
import { proof } from "./api/stored.ts";
import { App } from "./app.tsx";
import logo from "./logo.svg";
import { signInFromLink } from "./sign-in/actions.ts";
import { finishSignOn } from "./sign-in/sign-on.ts";
import { cssVariables, theme } from "./theme.ts";
import { reportError } from "./ui/toast.ts";

const nonce = document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? "";
// The library behind Mantine's dialogs looks for the nonce under this name.
Object.assign(globalThis, { __webpack_nonce__: nonce });

// The icon's URL is relative, so without this the browser would look for it under each screen's path.
document.querySelector("link[rel=icon]")?.setAttribute("href", logo);

// Pasting a sign-in link into an open tab changes only the fragment, which does not reload the page by itself.
addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
const signOnError = await finishSignOn();
const linkError = signOnError ?? (await signInFromLink());

createRoot(document.getElementById("root") as HTMLElement).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={cssVariables}
    defaultColorScheme="auto"
    getStyleNonce={() => nonce}
  >
    <QueryClientProvider client={queryClient}>
      <App linkError={linkError} />
      <Notifications limit={3} />
    </QueryClientProvider>
  </MantineProvider>,
);

// If an earlier sign-in still holds, there is no sign-in screen to say that this one failed.
if (signOnError && proof.get()) reportError(new Error(signOnError));
