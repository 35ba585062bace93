import { type ReactNode, useEffect, useState } from "react";
import { BrowserRouter, Navigate, Route, Routes, useLocation } from "react-router";
import type { HookholdError } from "../src/client/errors.ts";
import { AlertsScreen } from "./alerts/alerts-screen.tsx";
import { basePathOf, workspace } from "./api/address.ts";
import { POLL_MS, useApi } from "./api/queries.ts";
import { lastWorkspace, proof, useStored } from "./api/stored.ts";
import { DeliveriesScreen } from "./deliveries/deliveries-screen.tsx";
import { DestinationScreen } from "./destinations/destination-screen.tsx";
import { DestinationsScreen } from "./destinations/destinations-screen.tsx";
import { EventsScreen } from "./events/events-screen.tsx";
import { FirstRunScreen } from "./first-run/first-run-screen.tsx";
import { OverviewScreen } from "./overview/overview-screen.tsx";
import { SettingsScreen } from "./settings/settings-screen.tsx";
import { ScreenBoundary } from "./shell/screen-boundary.tsx";
import { Shell } from "./shell/shell.tsx";
import { CallerContext } from "./sign-in/caller.tsx";
import { NoWorkspaceScreen } from "./sign-in/no-workspace-screen.tsx";
import { SignInScreen } from "./sign-in/sign-in-screen.tsx";
import { TerminalScreen } from "./sign-in/terminal-screen.tsx";
import { SourceScreen } from "./sources/source-screen.tsx";
import { SourcesScreen } from "./sources/sources-screen.tsx";
import { DialogHost } from "./ui/dialog.tsx";
import { Loaded } from "./ui/states.tsx";

export function App(props: { linkError: string | undefined }): ReactNode {
  const signIn = useStored(proof);
  const inWorkspace = useStored(workspace);
  const [linkError, setLinkError] = useState(props.linkError);
  if (signIn && linkError) setLinkError(undefined);
  // The workspace is part of the router's base, so every link and redirect stays in it.
  return (
    <BrowserRouter key={inWorkspace} basename={basePathOf(inWorkspace)} useTransitions={false}>
      {signIn ? (
        <SignedIn key={signIn} inWorkspace={inWorkspace} />
      ) : (
        <>
          <SignInScreen linkError={linkError} />
          <DialogHost />
        </>
      )}
    </BrowserRouter>
  );
}

function SignedIn({ inWorkspace }: { inWorkspace: string | null }): ReactNode {
  const whoami = useApi("keys.whoami", {}, { pollMs: POLL_MS.slow });
  const { pathname } = useLocation();
  const isUnknown = (whoami.error as HookholdError | null)?.status === 404;
  const id = whoami.data?.workspace.id;
  const { refetch } = whoami;
  useEffect(() => {
    if (id === undefined) return;
    lastWorkspace.set(id);
    if (id !== inWorkspace) workspace.pin(id);
  }, [id, inWorkspace]);
  useEffect(() => {
    if (!isUnknown || inWorkspace !== null) return;
    lastWorkspace.set(null);
    refetch();
  }, [isUnknown, inWorkspace, refetch]);
  // Never fall back to another workspace than the URL names, or the user could change the wrong workspace's settings.
  if (isUnknown && inWorkspace !== null) return <NoWorkspaceScreen />;
  if (id !== undefined && id !== inWorkspace) return null;
  return (
    <Loaded query={whoami}>
      {(caller) => (
        <CallerContext value={caller}>
          {pathname === "/sign-in/terminal" ? (
            <TerminalScreen />
          ) : (
            <Shell isStale={whoami.isError}>
              <ScreenBoundary key={pathname.split("/")[1]}>
                {/* src/http/dashboard.ts lists these paths too, so that each can be reloaded. */}
                <Routes>
                  <Route path="/" element={<OverviewScreen />} />
                  <Route path="/start/:id?" element={<FirstRunScreen />} />
                  <Route path="/events/:id?" element={<EventsScreen />} />
                  <Route path="/deliveries" element={<DeliveriesScreen />} />
                  <Route path="/sources" element={<SourcesScreen />} />
                  <Route path="/sources/:id" element={<SourceScreen />} />
                  <Route path="/destinations" element={<DestinationsScreen />} />
                  <Route path="/destinations/:id" element={<DestinationScreen />} />
                  <Route path="/alerts" element={<AlertsScreen />} />
                  <Route path="/settings/:tab?" element={<SettingsScreen />} />
                  <Route path="*" element={<Navigate to="/" replace />} />
                </Routes>
              </ScreenBoundary>
            </Shell>
          )}
        </CallerContext>
      )}
    </Loaded>
  );
}
