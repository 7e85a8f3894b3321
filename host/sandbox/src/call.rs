//! What is particular to one call of a plugin.

use std::sync::Arc;

use reigner_core::model::Model;
use reigner_core::tool::CallContext;

use crate::limits::Budget;

#[derive(Clone)]
pub struct Call {
    /// For logs: the export's function, or the tool's name.
    pub function: String,
    /// Before the entry's `limits` are applied.
    pub budget: Budget,
    pub access: Access,
    /// The run that it is part of. `None` outside a conversation.
    pub context: Option<CallContext>,
    /// In place of the project's model: an ingest gives each document one that counts its cost.
    pub model: Option<Arc<dyn Model>>,
    /// The name of the file that an extractor is working on, for warnings.
    pub document: Option<String>,
}

/// How much of its grant a call may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// None of it. The answer is cached, so it may depend only on the component and its config.
    Describe,
    /// It may not write files or state, and gets GET and HEAD unless the grant lists methods.
    ReadOnly,
    Full,
}

impl Call {
    pub fn new(function: &str, budget: Budget) -> Self {
        Self {
            function: function.to_owned(),
            budget,
            access: Access::Full,
            context: None,
            model: None,
            document: None,
        }
    }

    pub fn within(self, context: &CallContext) -> Self {
        Self { context: Some(context.clone()), ..self }
    }
}
