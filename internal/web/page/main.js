// Starts the page, and shows the view that the URL names.

import { showCluster } from "./cluster.js";
import { byId } from "./dom.js";
import { listenForKeys } from "./keys.js";
import * as route from "./route.js";
import { showSearch } from "./search.js";
import { signIn } from "./signin.js";
import { showDocument } from "./viewer.js";

await signIn();
byId("tabs").hidden = byId("sign-out").hidden = false;
listenForKeys();

route.follow((state) => {
  for (const view of ["search", "cluster"]) {
    byId(view).hidden = state.view !== view;
    Object.assign(byId(`tab-${view}`), route.link({ view }), { ariaCurrent: state.view === view ? "page" : null });
  }
  Object.assign(byId("home"), route.link({ view: "search", q: "", page: 1 }));
  document.title = [state.view === "cluster" ? "Cluster" : state.q.trim(), "peer"].filter(Boolean).join(" · ");
  showSearch(state);
  showDocument(state);
  showCluster(state);
});
byId("q").focus();
