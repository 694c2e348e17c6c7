//! Plain HTTP routes that can be listed, as axum's own cannot, so that none is served without a rule in the policy.

use axum::handler::Handler;
use axum::routing::MethodRouter;
use axum::{Router, routing};
use http::Method;

/// Plain HTTP routes that take a key. Their handlers have the state `S`.
#[must_use]
pub struct Routes<S = ()> {
    pub(super) router: Router<S>,
    pub(super) endpoints: Vec<(Method, String)>,
}

impl<S: Clone + Send + Sync + 'static> Default for Routes<S> {
    fn default() -> Routes<S> {
        Routes { router: Router::new(), endpoints: Vec::new() }
    }
}

impl<S: Clone + Send + Sync + 'static> Routes<S> {
    /// Adds a route for `GET` and `HEAD`.
    pub fn get<T: 'static>(self, path: &str, handler: impl Handler<T, S>) -> Routes<S> {
        self.route(Method::GET, path, routing::get(handler))
    }

    /// Adds a route for `POST`.
    pub fn post<T: 'static>(self, path: &str, handler: impl Handler<T, S>) -> Routes<S> {
        self.route(Method::POST, path, routing::post(handler))
    }

    /// Adds a route for `DELETE`.
    pub fn delete<T: 'static>(self, path: &str, handler: impl Handler<T, S>) -> Routes<S> {
        self.route(Method::DELETE, path, routing::delete(handler))
    }

    /// Gives the handlers their state.
    pub fn with_state(self, state: S) -> Routes {
        Routes { router: self.router.with_state(state), endpoints: self.endpoints }
    }

    fn route(mut self, verb: Method, path: &str, handler: MethodRouter<S>) -> Routes<S> {
        self.endpoints.push((verb, path.to_owned()));
        Routes { router: self.router.route(path, handler), ..self }
    }
}
