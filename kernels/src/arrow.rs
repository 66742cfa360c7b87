//! The arrow-rs crates that farro is built against. Import them from here to be sure of the same version.

#[cfg(feature = "arrow-60")]
pub use {
    arrow_arith as arith, arrow_array as array, arrow_buffer as buffer, arrow_cast as cast, arrow_data as data,
    arrow_ipc as ipc, arrow_ord as ord, arrow_schema as schema, arrow_select as select, arrow_string as string,
};
#[cfg(all(feature = "arrow-58", not(any(feature = "arrow-59", feature = "arrow-60"))))]
pub use {
    arrow_arith_58 as arith, arrow_array_58 as array, arrow_buffer_58 as buffer, arrow_cast_58 as cast,
    arrow_data_58 as data, arrow_ipc_58 as ipc, arrow_ord_58 as ord, arrow_schema_58 as schema,
    arrow_select_58 as select, arrow_string_58 as string,
};
#[cfg(all(feature = "arrow-59", not(feature = "arrow-60")))]
pub use {
    arrow_arith_59 as arith, arrow_array_59 as array, arrow_buffer_59 as buffer, arrow_cast_59 as cast,
    arrow_data_59 as data, arrow_ipc_59 as ipc, arrow_ord_59 as ord, arrow_schema_59 as schema,
    arrow_select_59 as select, arrow_string_59 as string,
};
