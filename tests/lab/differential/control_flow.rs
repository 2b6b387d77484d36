//! What the importer makes of roles, variables and the order of tasks.

crate::case!(batches, .hosts(3).fails());
crate::case!(handlers);
crate::case!(includes);
crate::case!(loops);
crate::case!(meetings, .hosts(2).fails());
crate::case!(precedence);
crate::case!(rescue);
crate::case!(roles);
crate::case!(variable_files, .hosts(2));
